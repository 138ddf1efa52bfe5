// SPDX-License-Identifier: MIT
/* What counts as a leak or as a crash, and how it is worded. */
#include <signal.h>

#include "capture.h"
#include "fake_fixture.h"
#include "text/findings.h"

/* The headlines, one a line. */
static const char *headlines(void)
{
	struct report *report = fake_report(fake, NULL);
	FILE *out = capture_begin();

	for (size_t i = 0; i < report->findings.count; i++)
		fprintf(out, "%s\n",
			fmt_finding(report_coverage(report), &report->findings.at[i])
				.headline.text);
	report_free(report);
	return capture_end();
}

/* A row for each second, with 10 MB more each time. `change` may be NULL. */
static void grow(int64_t pid, const char *comm, int64_t seconds,
		 void (*change)(struct rollup *memory, int64_t second))
{
	for (int64_t second = 1; second <= seconds; second++, fake_next_sample(fake)) {
		struct row *row = fake_live(fake, pid, comm, 0, 100 + 10 * second);

		row->start_us -= pid < FAKE_FIRST_PID ? 3600 * US_PER_S : 0;
		if (change)
			change(&row->memory, second);
	}
}

static void share_with_a_late_child(struct rollup *memory, int64_t second)
{
	if (second == 18)
		memory->private_dirty = 0;
}

TEST(a_fork_does_not_hide_a_leak)
{
	grow(7, "app-linux-amd64", 20, share_with_a_late_child);
	assert_string_equal(headlines(), "app-linux-amd64: grows by 10.0 MB/s\n");
}

static void keep_no_more(struct rollup *memory, int64_t second)
{
	memory->anonymous = 100 << 10;
}

static void hand_back(struct rollup *memory, int64_t second)
{
	memory->lazy_free = memory->anonymous - (100 << 10);
}

static void swap_out(struct rollup *memory, int64_t second)
{
	memory->swap = memory->swap_pss = memory->anonymous - (100 << 10);
	keep_no_more(memory, second);
}

TEST(only_what_a_process_takes_and_keeps_is_its_leak)
{
	grow(7, "reader", 20, keep_no_more);
	grow(8, "allocator", 20, hand_back);
	grow(9, "swapped", 20, swap_out);
	assert_string_equal(headlines(), "swapped: grows by 10.0 MB/s\n");
}

TEST(brief_growth_of_a_young_process_may_be_a_warm_up)
{
	grow(100, "brief", 90, NULL);
	assert_holds(headlines(), "brief: grows by 10.0 MB/s, but*it may be a warm-up\n");
	grow(100, "brief", 1, NULL);
	grow(101, "long", 900, NULL);
	assert_holds(headlines(), "long: grows by 10.0 MB/s\n");
}

TEST(a_compiler_s_work_is_no_leak)
{
	grow(100, "cc1plus", 20, NULL);
	assert_string_equal(headlines(), "");
}

TEST(a_leak_in_each_run_is_listed_once)
{
	for (int64_t pid = 100; pid < 103; pid++) {
		grow(pid, "app", 10, NULL);
		fake_exit(fake, pid, "app", 0, 200, 0);
	}
	assert_holds(headlines(), "app: grows by 10.0 MB/s at most, in each of 3 runs");
	assert_lacks(headlines(), "\napp");
}

static void kill_with(int64_t pid, const char *comm, int signal, int64_t killer_pid,
		      const char *killer)
{
	struct row *row = fake_exit(fake, pid, comm, 0, 1, KILLED_BY(signal));

	row->cause = CAUSE_SIGNAL;
	row->killer_pid = killer_pid;
	row->killer_comm = killer;
}

TEST(a_daemon_s_kill_for_memory_is_an_oom_kill)
{
	kill_with(100, "hog", SIGTERM, 5, "earlyoom");
	kill_with(101, "other", SIGKILL, 6, "bash");
	assert_string_equal(headlines(),
			    "hog: killed by earlyoom for lack of memory, with SIGTERM\n");
}

TEST(a_wrapper_that_copies_its_child_s_signal_has_not_crashed)
{
	fake_exit(fake, 101, "app", 0, 1, KILLED_BY(SIGSEGV))->ppid = 100;
	kill_with(100, "timeout", SIGSEGV, 100, "timeout");
	fake_exit(fake, 103, "child", 0, 1, KILLED_BY(SIGABRT))->ppid = 102;
	kill_with(102, "parent", SIGABRT, 102, "parent");
	assert_string_equal(headlines(), "app: SIGSEGV\nchild: SIGABRT\nparent: SIGABRT\n");
}

static void wait_seconds(int seconds)
{
	for (; seconds; seconds--) {
		fake_next_sample(fake);
		fake_live(fake, 2, "other", 0, 1);
	}
}

/* A process of an hour's age exits with 1. */
static struct row *fail_old(int64_t pid, const char *comm)
{
	struct row *row = fake_exit(fake, pid, comm, 0, 1, 1);

	row->start_us -= 3600 * US_PER_S;
	return row;
}

TEST(a_service_that_fails_and_stays_down_comes_before_its_client_s_loop)
{
	fail_old(7, "db");
	for (int64_t pid = 100; pid < 106; pid++) {
		wait_seconds(1);
		fake_exit(fake, pid, "client", 0, 1, 2);
		if (pid < 102)
			fake_exit(fake, pid + 100, "db", 0, 1, 1);
	}
	wait_seconds(2);
	assert_holds(headlines(),
		     "db: exit code 1 at *, after 60 min; 2 restarts failed too\nclient: 6 runs");
}

TEST(one_that_comes_back_or_was_stopped_or_did_a_job_has_not_failed)
{
	fail_old(7, "back");
	fail_old(8, "stopped")->handled_signal = SIGTERM;
	fail_old(9, "busy")->runtime_ns = 3000 * NS_PER_S;
	fail_old(10, "make");
	wait_seconds(2);
	fake_live(fake, 100, "back", 0, 1);
	fail_old(11, "just-now");
	assert_string_equal(headlines(), "");
}

TEST(the_stack_helper_is_meant_to_be_the_oom_killer_s_victim)
{
	struct row *row = fake_exit(fake, 100, HELPER_COMM, 0, 1, KILLED_BY(SIGKILL));

	row->cause = CAUSE_OOM;
	row->program = row->parent_program = "gossip-bpf";
	assert_string_equal(headlines(), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_CASE(a_fork_does_not_hide_a_leak),
		FIXTURE_CASE(only_what_a_process_takes_and_keeps_is_its_leak),
		FIXTURE_CASE(brief_growth_of_a_young_process_may_be_a_warm_up),
		FIXTURE_CASE(a_compiler_s_work_is_no_leak),
		FIXTURE_CASE(a_leak_in_each_run_is_listed_once),
		FIXTURE_CASE(a_daemon_s_kill_for_memory_is_an_oom_kill),
		FIXTURE_CASE(a_wrapper_that_copies_its_child_s_signal_has_not_crashed),
		FIXTURE_CASE(a_service_that_fails_and_stays_down_comes_before_its_client_s_loop),
		FIXTURE_CASE(one_that_comes_back_or_was_stopped_or_did_a_job_has_not_failed),
		FIXTURE_CASE(the_stack_helper_is_meant_to_be_the_oom_killer_s_victim),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
