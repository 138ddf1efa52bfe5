// SPDX-License-Identifier: MIT
/* From taskstats' messages about threads to one exit for each process, with its ancestors. */
#include <signal.h>
#include <sys/wait.h>

#include "collect/taskstats/netlink.h"
#include "collect/taskstats/relatives.h"
#include "collect/taskstats/socket.h"
#include "unit.h"

#define PID 100
#define THREADS 32

static struct task_exit thread_of(int32_t pid, int32_t tid, int status, bool last)
{
	struct task_exit thread = {
		.tid = tid,
		.pid = pid,
		.ppid = 1,
		.status = status,
		.last = last,
		.threaded = true,
		.signalled = WIFSIGNALED(status),
		.start_ns = tid * NS_PER_MS,
		.end_ns = NS_PER_S,
		.usage.runtime_ns = NS_PER_MS,
	};

	memcpy(thread.comm, tid == pid ? "leader" : "thread", sizeof("leader"));
	return thread;
}

/* They must make exactly one process. */
static struct task_exit sum_of(const struct task_exit *threads, size_t count)
{
	struct exit_sums sums = { 0 };
	struct task_exit sum;

	for (size_t i = 0; i < count; i++)
		exit_sums_add(&sums, &threads[i]);
	assert_int_equal(sums.ended, 1);
	sum = sums.first->sum;
	exit_sums_free(&sums);
	return sum;
}

TEST(threads_that_die_together_are_one_exit_in_any_order)
{
	for (int round = 0; round < 500; round++) {
		size_t last = random_below(THREADS), dumper = random_below(THREADS);
		struct task_exit threads[THREADS], sum;

		for (size_t i = 0; i < THREADS; i++) {
			int status = i == dumper       ? SIGSEGV | WCOREFLAG
				     : random_below(4) ? SIGSEGV
						       : 0;
			size_t at = random_below(i + 1);

			threads[i] = thread_of(PID, PID + (int32_t)i, status, i == last);
			sum = threads[at];
			threads[at] = threads[i];
			threads[i] = sum;
		}
		sum = sum_of(threads, THREADS);
		assert_string_equal(sum.comm, "leader");
		assert_int_equal(sum.status, SIGSEGV | WCOREFLAG);
		assert_int_equal(sum.start_ns, PID * NS_PER_MS);
		assert_int_equal(sum.usage.runtime_ns, THREADS * NS_PER_MS);
	}
}

TEST(a_thread_that_an_oops_has_ended_is_not_the_end_of_its_process)
{
	struct task_exit threads[] = { thread_of(PID, PID + 1, SIGKILL, false),
				       thread_of(PID, PID, 0, true) };

	threads[0].signalled = false;
	assert_int_equal(sum_of(threads, 2).status, 0);
}

TEST(a_pid_that_is_reused_before_the_sample_is_two_processes)
{
	struct task_exit thread = thread_of(PID, PID, W_EXITCODE(1, 0), true);
	struct exit_sums sums = { 0 };

	exit_sums_add(&sums, &thread);
	thread = thread_of(PID, PID + 1, 0, false);
	thread.start_ns = thread.end_ns = 2 * NS_PER_S;
	exit_sums_add(&sums, &thread);
	thread.last = true;
	exit_sums_add(&sums, &thread);
	assert_int_equal(sums.ended, 2);
	assert_int_equal(sums.first->sum.usage.runtime_ns, NS_PER_MS);
	assert_int_equal(sums.last->sum.status, 0);
	exit_sums_free(&sums);
}

static struct relative *add_exit(struct relatives *relatives, int32_t pid, int32_t ppid,
				 int64_t start_s)
{
	struct process_exit *exit = xcalloc(1, sizeof(*exit));

	exit->sum = (struct task_exit){ .pid = pid, .ppid = ppid, .start_ns = start_s * NS_PER_S };
	return relatives_add_exit(relatives, exit);
}

TEST(a_child_is_watched_once_its_dead_parents_lead_to_a_live_one)
{
	struct polled polled[] = { { .stat.pid = 1 },
				   { .stat = { .pid = 10, .ppid = 1 }, .watched = true } };
	const struct poller poller = {
		{ polled, 2 }, .selective = true, .follow = true, .reaper = UNKNOWN
	};
	struct relatives relatives = { 0 };
	struct relative *first = add_exit(&relatives, 30, 20, 2), *second;

	relatives_add_poll(&relatives, &poller.poll);
	assert_false(relatives_is_watched(&relatives, &poller, first));
	add_exit(&relatives, 20, 10, 1);
	/* An outsider gets the same PID, and has a child too. */
	second = add_exit(&relatives, 31, 20, 4);
	add_exit(&relatives, 20, 1, 3);
	assert_true(relatives_is_watched(&relatives, &poller, first));
	assert_false(relatives_is_watched(&relatives, &poller, second));

	first->in_use = true;
	for (int i = 0; i < 3; i++)
		relatives_next_round(&relatives);
	assert_int_equal(HASH_COUNT(relatives.by_pid), 1);
	relatives_free(&relatives);
}

TEST(an_exit_keeps_the_start_of_its_live_rows_but_not_a_zombies)
{
	struct polled polled[] = {
		{ .stat = { .pid = 10, .start_ticks = 100 } },
		{ .stat = { .pid = 11,
			    .start_ticks = 100,
			    .state = 'Z',
			    .threads = 1,
			    .exiting = true } },
	};
	const struct poll poll = { polled, 2 };
	struct relatives relatives = { 0 };

	relatives_add_poll(&relatives, &poll);
	relatives_close_zombies(&relatives, &poll);
	assert_int_equal(add_exit(&relatives, 10, 1, 5)->start_ns, NS_PER_S);
	assert_int_equal(add_exit(&relatives, 11, 1, 5)->start_ns, 5 * NS_PER_S);
	relatives_free(&relatives);
}

TEST(no_attribute_reaches_past_its_message)
{
	for (int round = 0; round < 5000; round++) {
		size_t bytes = 1 + random_below(40);
		char *message = xcalloc(1, bytes);
		struct netlink_span found;

		for (size_t i = 0; i < bytes; i += 2)
			message[i] = (char)random_below(i % 4 ? 3 : 20);
		found = netlink_attribute((struct netlink_span){ message, bytes }, 1);
		assert_true(found.at >= message && found.at + found.bytes <= message + bytes);
		free(message);
	}
}

TEST(an_exit_that_is_read_at_once_keeps_the_time_of_reading)
{
	for (int64_t start_ms = 0; start_ms < 1000; start_ms += 37)
		assert_int_equal(taskstats_overdue_ns(7, 900000,
						      7 * NS_PER_S + (start_ms + 900) * NS_PER_MS),
				 0);
	assert_int_equal(taskstats_overdue_ns(7, 900000, 20 * NS_PER_S), 11 * NS_PER_S);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(threads_that_die_together_are_one_exit_in_any_order),
		CASE(a_thread_that_an_oops_has_ended_is_not_the_end_of_its_process),
		CASE(a_pid_that_is_reused_before_the_sample_is_two_processes),
		CASE(a_child_is_watched_once_its_dead_parents_lead_to_a_live_one),
		CASE(an_exit_keeps_the_start_of_its_live_rows_but_not_a_zombies),
		CASE(an_exit_that_is_read_at_once_keeps_the_time_of_reading),
		CASE(no_attribute_reaches_past_its_message),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
