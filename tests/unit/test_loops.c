// SPDX-License-Identifier: MIT
#include "unit.h"

#include <signal.h>
#include <stdio.h>

#include "view/findings.h"

#define KILLED_BY(signal) (-(signal))

static struct loops *loops;
static int64_t now_us, next_pid;

/* Lives for `us`, and ends now. `status` is an exit code or KILLED_BY(). */
static void die(const char *comm, int64_t pid, const char *parent, int64_t ppid, int status,
		int64_t us)
{
	struct row row;

	row_clear(&row);
	row.comm = comm;
	row.pid = pid;
	row.parent_comm = parent;
	row.ppid = ppid;
	row.start_us = now_us - us;
	row.time_us = now_us;
	row.cause = status < 0 ? CAUSE_SIGNAL : CAUSE_EXIT;
	*(status < 0 ? &row.signal : &row.exit_code) = abs(status);
	loops_add(loops, &row);
}

static void run(const char *comm, int times, int status)
{
	while (times--) {
		now_us += US_PER_S;
		die(comm, next_pid++, "init", 1, status, US_PER_S);
	}
}

static void assert_found(const char *expected)
{
	struct loop_list found = loops_find(loops);

	assert_int_equal(found.count, expected != NULL);
	if (expected)
		assert_string_equal(fmt_loop(found.at).text, expected);
	free(found.at);
}

TEST(five_crashes_in_a_row_are_a_loop)
{
	run("app", 4, KILLED_BY(SIGABRT));
	assert_found(NULL);
	run("app", 1, KILLED_BY(SIGABRT));
	assert_found("app: 5 runs in 5.0 s, SIGABRT, restarted by init (1)");
}

TEST(crashes_side_by_side_are_none)
{
	for (int i = 0; i < 50; i++, now_us++)
		die("app", next_pid++, "init", 1, KILLED_BY(SIGKILL), US_PER_S);
	assert_found(NULL);
}

TEST(a_program_that_mostly_works_is_none)
{
	for (int i = 0; i < 30; i++) {
		run("app", 2, 0);
		run("app", 1, KILLED_BY(SIGSEGV));
	}
	assert_found(NULL);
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

TEST(an_answer_is_no_failure)
{
	run("grep", 50, 1);
	run("x86_64-linux-gn", 50, 1);
	run("yes", 50, KILLED_BY(SIGPIPE));
	assert_found(NULL);
	run("python3", 6, 1);
	assert_found("python3: 6 runs in 6.0 s, exit code 1, restarted by init (1)");
}

TEST(a_wrapper_is_seen_through)
{
	for (int i = 0; i < 6; i++, next_pid += 2) {
		now_us += US_PER_S;
		die("app", next_pid + 1, "start.sh", next_pid, KILLED_BY(SIGSEGV), 1000);
		die("start.sh", next_pid, "runsv", 77, 128 + SIGSEGV, 2000);
	}
	assert_found("app: 6 runs in 5.0 s, SIGSEGV, restarted by runsv (77)");
}

static void flood(int names, int status)
{
	static int serial;

	while (names--) {
		char name[16];

		snprintf(name, sizeof(name), "test%d", serial++);
		die(name, next_pid++, "init", 1, status, 0);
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
	found = loops_find(loops);
	assert_int_equal(found.forgotten, 10);
	free(found.at);
}

TEST(good_runs_before_the_first_bad_one_count)
{
	run("app", 50, 0);
	run("app", 6, 1);
	assert_found(NULL);
}

static int begin(void **state)
{
	loops = loops_new();
	now_us = 1000 * US_PER_S;
	next_pid = 100;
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
		FIXTURE_CASE(an_answer_is_no_failure),
		FIXTURE_CASE(a_wrapper_is_seen_through),
		FIXTURE_CASE(a_loop_is_found_between_floods_of_names),
		FIXTURE_CASE(a_flood_past_the_limit_spares_a_loop_and_is_counted),
		FIXTURE_CASE(good_runs_before_the_first_bad_one_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
