// SPDX-License-Identifier: MIT
/* The loop detector, on exit rows that are written by hand. */
#include "unit.h"

#include <signal.h>
#include <stdio.h>

#include "text/findings.h"

#define KILLED_BY(signal) (-(signal))
#define MONITOR_PID 50

static struct loops *loops;
static int64_t now_us, next_pid, counted_lives, folded_lives;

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
	row.killer_comm = row.killer_program = killer;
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
		phrase_add(&all, "%s%s: %s", i ? "\n" : "",
			   fmt_identity(&found.at[i].identity).text, fmt_loop(&found.at[i]).text);
		runs += found.at[i].streak.lives;
	}
	loop_list_free(&found);
	assert_string_equal(all.text, expected);
	assert_int_equal(counted_lives, runs + folded_lives);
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
	run("test_net", 50, 4);
	for (int i = 0; i < 50; i++) {
		run("check.sh", 1, 77);
		run("rm", 3, 0);
	}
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

TEST(what_a_loop_does_nothing_but_restart_neither_skips_nor_answers)
{
	for (int i = 0; i < 10; i++) {
		struct row row =
			under(next_run(i % 2 ? "app" : "stat", i % 2 ? 77 : 1), "sh", 10 + i % 2);

		row.program_folder = "/srv";
		add(row);
		add(under(next_run("sleep", 0), "sh", 10 + i % 2));
	}
	assert_found("app: 5 runs in 17 s, exit code 77, restarted by sh (11)\n"
		     "stat: 5 runs in 17 s, exit code 1, restarted by sh (10)");
}

/* Under one parent, a failing run and a healthy one in turn. `differ` makes the healthy one. */
static void run_beside_healthy(void (*differ)(struct row *row))
{
	for (int i = 0; i < 12; i++) {
		struct row row = next_run("main.py", i % 2);

		if (!row.exit_code)
			differ(&row);
		add(row);
	}
	assert_found("main.py: 6 runs in 11 s, exit code 1, restarted by init (1)");
}

static void move_elsewhere(struct row *row)
{
	row->program_folder = "/srv/mail";
}

static void change_arguments(struct row *row)
{
	row->args_id = 7;
}

TEST(a_healthy_namesake_hides_no_loop)
{
	run_beside_healthy(move_elsewhere);
}

TEST(healthy_runs_with_other_arguments_hide_no_loop)
{
	run_beside_healthy(change_arguments);
}

TEST(a_new_container_instance_or_folder_for_each_run_is_one_loop)
{
	for (int i = 0; i < 15; i++) {
		struct row row =
			under(next_run((const char *[]){ "a", "b", "c" }[i % 3], 1), "sh", 10 + i);
		char name[32];

		if (i % 3 == 2)
			snprintf(name, sizeof(name), "/tmp/go-build%d/exe", 1000000 + i);
		else
			snprintf(name, sizeof(name), i % 3 ? "job@%d.service" : "docker:%012x", i);
		*(i % 3 == 2 ? &row.program_folder : &row.derived.service) = name;
		add(row);
	}
	assert_found(
		"a (docker:*): 5 runs in 13 s, exit code 1\n"
		"b (job@*.service): 5 runs in 13 s, exit code 1\nc: 5 runs in 13 s, exit code 1");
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

		row.derived.service = i % 2 ? "docker:bbbbbbbbbbbb" : "docker:aaaaaaaaaaaa";
		add(row);
	}
	assert_found(
		"app (docker:aaaaaaaaaaaa): 6 runs in 11 s, exit code 1, restarted by init (1)\n"
		"app (docker:bbbbbbbbbbbb): 5 runs in 9.0 s, exit code 1, restarted by init (1)");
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

static struct row next_worker(int status, enum socket_use socket)
{
	struct row row = under(next_run("server", status), "server", 7);

	row.execs = 0;
	row.exe = "/usr/sbin/server";
	row.socket = socket;
	return row;
}

static struct row handling(struct row row, int signal)
{
	row.handled_signal = signal;
	return row;
}

TEST(a_worker_can_fail_but_a_child_for_one_client_cannot)
{
	for (int i = 0; i < 30; i++)
		add(next_worker(1, SOCKET_INHERITED));
	assert_found("");
	for (int i = 0; i < 5; i++)
		add(next_worker(1, SOCKET_LISTENING));
	assert_found("server: 5 runs in 5.0 s, exit code 1, restarted by server (7)");
}

static void stop_workers_in_pairs(enum socket_use socket)
{
	for (int i = 0; i < 12; i++) {
		now_us -= i % 2 * US_PER_S;
		add(killed_by(next_worker(KILLED_BY(SIGTERM), socket), "server", 7));
	}
}

TEST(workers_that_fail_side_by_side_are_each_replaced)
{
	for (int i = 0; i < 8; i++) {
		now_us -= i % 4 ? US_PER_S : 0;
		add(next_worker(1, SOCKET_LISTENING));
	}
	assert_found("server: 8 runs in 2.0 s, exit code 1, restarted by server (7)");
}

TEST(workers_that_are_retired_or_dismissed_are_none_unless_they_had_clients)
{
	for (int i = 0; i < 9; i++)
		add(killed_by(handling(next_worker(0, SOCKET_NONE), SIGTERM), "server", 7));
	stop_workers_in_pairs(SOCKET_LISTENING);
	assert_found("");
	stop_workers_in_pairs(SOCKET_SERVING);
	assert_found("server: 12 runs in 6.0 s, SIGTERM from server, restarted by server (7)");
}

TEST(a_service_that_handles_each_new_probe_s_signal_is_stopped_by_it)
{
	for (int i = 0; i < 5; i++)
		add(killed_by(handling(under(next_run("app", 0), "start.sh", 10 + i), SIGTERM),
			      "probe.sh", MONITOR_PID + i));
	assert_found("app: 5 runs in 5.0 s, stopped by probe.sh (SIGTERM)");
}

TEST(a_run_that_hands_over_to_the_next_is_not_restarted)
{
	for (int i = 0; i < 20; i++, now_us -= US_PER_S / 10)
		add(killed_by(handling(next_run("app", 0), SIGTERM), "deploy", MONITOR_PID));
	assert_found("");
}

TEST(a_script_that_outlives_its_helper_fails_in_its_own_right)
{
	for (int i = 0; i < 5; i++) {
		struct row script = next_run("job.py", 1);

		now_us = script.start_us;
		add(under(next_run("helper", 1), "job.py", script.pid));
		script.time_us = now_us += 2 * US_PER_S;
		add(script);
	}
	folded_lives = 5;
	assert_found("job.py: 5 runs in 15 s, exit code 1, restarted by init (1)");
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
	counted_lives = folded_lives = 0;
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
		FIXTURE_CASE(what_a_loop_does_nothing_but_restart_neither_skips_nor_answers),
		FIXTURE_CASE(a_healthy_namesake_hides_no_loop),
		FIXTURE_CASE(healthy_runs_with_other_arguments_hide_no_loop),
		FIXTURE_CASE(a_new_container_instance_or_folder_for_each_run_is_one_loop),
		FIXTURE_CASE(a_worker_can_fail_but_a_child_for_one_client_cannot),
		FIXTURE_CASE(workers_that_fail_side_by_side_are_each_replaced),
		FIXTURE_CASE(
			workers_that_are_retired_or_dismissed_are_none_unless_they_had_clients),
		FIXTURE_CASE(a_service_that_handles_each_new_probe_s_signal_is_stopped_by_it),
		FIXTURE_CASE(a_run_that_hands_over_to_the_next_is_not_restarted),
		FIXTURE_CASE(a_script_that_outlives_its_helper_fails_in_its_own_right),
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
