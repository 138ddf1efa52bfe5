// SPDX-License-Identifier: MIT
/* The loop detector, on exit rows that are written by hand. */
#include "unit.h"

#include <signal.h>
#include <stdio.h>

#include "text/findings.h"

#define KILLED_BY(signal) (-(signal))
#define MONITOR_PID 50

static struct loops *loops;
static int64_t now_us, next_pid, counted_lives;

/* A run of a second under init. `status` is an exit code or KILLED_BY(). */
static struct row next_run(const char *program, int status)
{
	struct row row;

	row_clear(&row);
	row.comm = row.program = program;
	row.pid = next_pid++;
	row.execs = 1;
	row.parent_comm = row.parent_program = "init";
	row.ppid = 1;
	row.start_us = now_us;
	row.time_us = now_us += US_PER_S;
	row.cause = status < 0 ? CAUSE_SIGNAL : CAUSE_EXIT;
	*(status < 0 ? &row.signal : &row.exit_code) = abs(status);
	return row;
}

static struct row under(struct row row, const char *parent, int64_t ppid)
{
	row.parent_comm = row.parent_program = parent;
	row.ppid = ppid;
	return row;
}

static struct row killed_by(struct row row, const char *killer, int64_t pid)
{
	row.killer_comm = killer;
	row.killer_pid = pid;
	return row;
}

static void add(struct row row)
{
	counted_lives += loops_add(loops, &row, true);
}

static void run(const char *program, int times, int status)
{
	while (times--)
		add(next_run(program, status));
}

/* One loop a line. The metrics must have counted each of their runs once. */
static void assert_found(const char *expected)
{
	struct loop_list found = loops_find(loops, now_us);
	struct phrase all = { "" };
	int64_t runs = 0;

	for (size_t i = 0; i < found.count; i++) {
		phrase_add(&all, "%s%s", i ? "\n" : "", fmt_loop(&found.at[i]).text);
		runs += found.at[i].streak.lives;
	}
	loop_list_free(&found);
	assert_string_equal(all.text, expected);
	assert_int_equal(counted_lives, runs);
}

static bool is_still_going(void)
{
	struct loop_list found = loops_find(loops, now_us);
	bool going = found.at->still_going;

	loop_list_free(&found);
	return going;
}

TEST(five_crashes_in_a_row_are_a_loop)
{
	run("app", 4, KILLED_BY(SIGABRT));
	assert_found("");
	run("app", 1, KILLED_BY(SIGABRT));
	assert_found("app: 5 runs in 5.0 s, SIGABRT, restarted by init (1)");
}

TEST(crashes_side_by_side_are_none)
{
	for (int i = 0; i < 50; i++, now_us -= US_PER_S - 1)
		add(next_run("app", KILLED_BY(SIGSEGV)));
	assert_found("");
}

TEST(a_program_that_mostly_works_is_none)
{
	for (int i = 0; i < 30; i++) {
		run("app", 2, 0);
		run("app", 1, KILLED_BY(SIGSEGV));
	}
	assert_found("");
}

TEST(good_runs_before_and_after_do_not_hide_a_loop)
{
	run("app", 1, KILLED_BY(SIGBUS));
	run("app", 500, 0);
	run("app", 8, KILLED_BY(SIGSEGV));
	run("app", 500, 0);
	run("app", 1, KILLED_BY(SIGBUS));
	assert_found("app: 8 runs in 8.0 s, SIGSEGV, restarted by init (1)");
}

TEST(a_late_crash_neither_erases_a_loop_nor_counts_it_again)
{
	run("app", 6, KILLED_BY(SIGSEGV));
	run("app", 8, 0);
	run("app", 1, KILLED_BY(SIGSEGV));
	assert_found("app: 6 runs in 6.0 s, SIGSEGV, restarted by init (1)");
	run("app", 9, KILLED_BY(SIGSEGV));
	assert_found("app: 16 runs in 24 s, SIGSEGV, restarted by init (1)");
}

TEST(good_runs_before_the_first_bad_one_count)
{
	run("app", 50, 0);
	run("app", 6, 1);
	assert_found("");
}

TEST(each_ending_has_its_count)
{
	run("app", 9, KILLED_BY(SIGSEGV));
	run("app", 1, KILLED_BY(SIGSYS));
	run("app", 14, 3);
	assert_found("app: 24 runs in 24 s, exit code 3 (14 runs), SIGSEGV (9 runs), "
		     "SIGSYS (1 run), restarted by init (1)");
}

TEST(a_loop_has_ended_once_the_next_run_is_overdue_or_good)
{
	run("app", 5, 1);
	assert_true(is_still_going());
	now_us += 3600 * US_PER_S;
	assert_false(is_still_going());
	run("app", 1, 1);
	assert_true(is_still_going());
	run("app", 1, 0);
	assert_false(is_still_going());
}

TEST(an_answer_or_a_skip_is_no_failure)
{
	run("grep", 50, 1);
	run("x86_64-linux-gn", 50, 1);
	run("x86_64-linux-gnu-gcc-12", 50, 1);
	run("yes", 50, KILLED_BY(SIGPIPE));
	run("selftest", 50, 4);
	run("check.sh", 50, 77);
	assert_found("");
	run("app-linux-amd64", 6, 1);
	assert_found("app-linux-amd64: 6 runs in 6.0 s, exit code 1, restarted by init (1)");
}

TEST(a_service_does_not_skip)
{
	for (int i = 0; i < 5; i++)
		add(under(next_run("app", 4), "systemd", 1));
	assert_found("app: 5 runs in 5.0 s, exit code 4, restarted by systemd (1)");
}

TEST(scripts_of_one_interpreter_are_apart)
{
	for (int i = 0; i < 15; i++) {
		const char *scripts[] = { "billing.py", "healthy.py", "mail.py" };
		struct row row = next_run(scripts[i % 3], (int[]){ 1, 0, 2 }[i % 3]);

		row.comm = "python3";
		add(row);
	}
	assert_found("billing.py: 5 runs in 13 s, exit code 1, restarted by init (1)\n"
		     "mail.py: 5 runs in 13 s, exit code 2, restarted by init (1)");
}

TEST(services_are_apart)
{
	for (int i = 0; i < 11; i++) {
		struct row row = next_run("app", 1);

		row.derived.service = i % 2 ? "docker:bbb" : "docker:aaa";
		add(row);
	}
	assert_found("app (docker:aaa): 6 runs in 11 s, exit code 1, restarted by init (1)\n"
		     "app (docker:bbb): 5 runs in 9.0 s, exit code 1, restarted by init (1)");
}

TEST(a_healthy_copy_does_not_hide_a_failing_one)
{
	for (int i = 0; i < 12; i++)
		add(under(next_run("app", i % 2), "sh", 10 + i % 2));
	assert_found("app: 6 runs in 11 s, exit code 1, restarted by sh (11)");
}

static void fork_only(const char *name, int times, int status)
{
	while (times--) {
		struct row row = under(next_run(name, status), "server", 7);

		row.execs = 0;
		add(row);
	}
}

TEST(a_child_without_exec_loops_if_it_crashes_or_has_its_own_name)
{
	fork_only("server", 18, 127);
	assert_found("");
	fork_only("worker", 5, 1);
	fork_only("server", 6, KILLED_BY(SIGSEGV));
	assert_found("server: 6 runs in 6.0 s, SIGSEGV, restarted by server (7)\n"
		     "worker: 5 runs in 5.0 s, exit code 1, restarted by server (7)");
}

TEST(helpers_that_their_own_parents_stop_are_none)
{
	for (int64_t test = 10; test < 16; test++)
		add(killed_by(under(next_run("helper", KILLED_BY(SIGTERM)), "sh", test), "sh",
			      test));
	for (int64_t timeout = 20; timeout < 30; timeout++)
		add(killed_by(under(next_run("tail", KILLED_BY(SIGTERM)), "timeout", timeout),
			      "timeout", timeout));
	assert_found("");
}

TEST(a_service_that_a_watchdog_keeps_killing_is_one)
{
	for (int i = 0; i < 5; i++)
		add(killed_by(next_run("app", KILLED_BY(SIGKILL)), "monit", MONITOR_PID));
	assert_found("app: 5 runs in 5.0 s, SIGKILL from monit, restarted by init (1)");
}

static void run_wrapped(const char *parent, int64_t ppid, int wrapper_status)
{
	struct row wrapper = under(next_run("start.sh", wrapper_status), parent, ppid);

	now_us = wrapper.start_us;
	add(under(next_run("app", KILLED_BY(SIGSEGV)), "start.sh", wrapper.pid));
	add(wrapper);
}

TEST(a_wrapper_is_seen_through)
{
	for (int i = 0; i < 6; i++)
		run_wrapped("runsv", 77, 128 + SIGSEGV);
	assert_found("app: 6 runs in 6.0 s, SIGSEGV, restarted by runsv (77)");
}

TEST(a_restarter_s_own_status_is_no_evidence)
{
	for (int i = 0; i < 5; i++)
		run_wrapped("sh", 77, 0);
	assert_found("app: 5 runs in 5.0 s, SIGSEGV, restarted by sh (77)");
}

TEST(a_parent_of_later_good_runs_is_not_the_restarter)
{
	for (int i = 0; i < 5; i++)
		add(under(next_run("app", KILLED_BY(SIGSEGV)), "sh", 10));
	for (int i = 0; i < 3; i++)
		add(under(next_run("app", 0), "sh", 11));
	assert_found("app: 5 runs in 5.0 s, SIGSEGV, restarted by sh (10)");
}

static void flood(int names, int status)
{
	static int serial;

	while (names--) {
		char name[16];

		snprintf(name, sizeof(name), "test%d", serial++);
		add(next_run(name, status));
		now_us -= US_PER_S;
	}
}

TEST(a_loop_is_found_between_floods_of_names)
{
	for (int i = 0; i < 5; i++) {
		run("app", 1, KILLED_BY(SIGILL));
		flood(MAX_SERIES / 2, 0);
		flood(4000, 1);
	}
	assert_found("app: 5 runs in 5.0 s, SIGILL, restarted by init (1)");
}

TEST(a_flood_past_the_limit_spares_a_loop_and_is_counted)
{
	struct loop_list found;

	run("app", 5, KILLED_BY(SIGILL));
	flood(MAX_SERIES + 9, 1);
	assert_found("app: 5 runs in 5.0 s, SIGILL, restarted by init (1)");
	found = loops_find(loops, now_us);
	assert_int_equal(found.forgotten, 10);
	loop_list_free(&found);
}

static int begin(void **state)
{
	loops = loops_new();
	now_us = 1000 * US_PER_S;
	next_pid = 100;
	counted_lives = 0;
	return 0;
}

static int finish(void **state)
{
	loops_free(loops);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_CASE(five_crashes_in_a_row_are_a_loop),
		FIXTURE_CASE(crashes_side_by_side_are_none),
		FIXTURE_CASE(a_program_that_mostly_works_is_none),
		FIXTURE_CASE(good_runs_before_and_after_do_not_hide_a_loop),
		FIXTURE_CASE(a_late_crash_neither_erases_a_loop_nor_counts_it_again),
		FIXTURE_CASE(good_runs_before_the_first_bad_one_count),
		FIXTURE_CASE(each_ending_has_its_count),
		FIXTURE_CASE(a_loop_has_ended_once_the_next_run_is_overdue_or_good),
		FIXTURE_CASE(an_answer_or_a_skip_is_no_failure),
		FIXTURE_CASE(a_service_does_not_skip),
		FIXTURE_CASE(scripts_of_one_interpreter_are_apart),
		FIXTURE_CASE(services_are_apart),
		FIXTURE_CASE(a_healthy_copy_does_not_hide_a_failing_one),
		FIXTURE_CASE(a_child_without_exec_loops_if_it_crashes_or_has_its_own_name),
		FIXTURE_CASE(helpers_that_their_own_parents_stop_are_none),
		FIXTURE_CASE(a_service_that_a_watchdog_keeps_killing_is_one),
		FIXTURE_CASE(a_wrapper_is_seen_through),
		FIXTURE_CASE(a_restarter_s_own_status_is_no_evidence),
		FIXTURE_CASE(a_parent_of_later_good_runs_is_not_the_restarter),
		FIXTURE_CASE(a_loop_is_found_between_floods_of_names),
		FIXTURE_CASE(a_flood_past_the_limit_spares_a_loop_and_is_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
