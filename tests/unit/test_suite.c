// SPDX-License-Identifier: MIT
/*
 * A wrapped test suite: the kernel's errors, hangs, what is new or expected, and whose fault it is.
 */
#include <signal.h>

#include "capture.h"
#include "commands/check/verdicts.h"
#include "commands/report/print.h"
#include "fake.h"

#define PASSES "\nok 1"
#define FAILS(evidence) evidence "*\nnot ok 1 *[a-z]\n"
#define UNJUDGED(reason) reason "*# ERROR cannot judge"

#define COMMAND 100

static struct fake *fake, *old;
static struct expected expected;
static results_fn *format;

static void next_sample(struct fake *into)
{
	fake_next_sample(into);
	fake_machine(into);
}

static struct row *child_of(int64_t ppid, struct row *row)
{
	row->ppid = ppid;
	return row;
}

/* Returns the end row. */
static struct row *end_suite(struct fake *into)
{
	fake_exit(into, COMMAND, "run.sh", 0, 1, 0);
	return fake_mark(into, ROW_END);
}

static const char *judge_with(const char *name, const char *glob, int64_t limit)
{
	const struct rule rule = { .type = rule_type_named(name), .glob = glob, .limit = limit };
	struct report *report = fake_report_for_rules(fake), *baseline = fake_report_for_rules(old);
	const struct verdict verdict =
		rule_judge(&rule, &(struct check_input){ report, baseline, expected, 0 });
	struct result result = { .rule = &rule };

	result_add(&result, report, &verdict, NULL);
	format(&result, 1, capture_begin());
	words_free(&result.lines);
	report_free(report);
	report_free(baseline);
	return capture_end();
}

static const char *judge(const char *name)
{
	return judge_with(name, "*", 0);
}

static const char *judge_hung(int64_t ms)
{
	return judge_with("no-hung", NULL, ms * NS_PER_MS);
}

static const char *show(void (*view)(const struct report *report, int64_t top, FILE *out))
{
	struct report *report = fake_report(fake, NULL);

	view(report, UNKNOWN, capture_begin());
	report_free(report);
	return capture_end();
}

static struct row *crash(struct fake *into, int64_t pid, const char *comm, int signal,
			 const char *stack)
{
	struct row *row = child_of(COMMAND, fake_exit(into, pid, comm, 0, 1, KILLED_BY(signal)));

	row->stack = stack;
	return row;
}

static void block(int64_t seconds)
{
	struct row *row = child_of(COMMAND, fake_live(fake, 200, "writer", 0, 1));

	row->blocked_tid = 201;
	row->blocked_us = seconds * US_PER_S;
	row->kernel_stack = "percpu_rwsem_wait | vfs_write | do_syscall_64 | entry_SYSCALL_64";
}

TEST(a_chain_is_whole_though_each_parent_ends_samples_after_its_child)
{
	crash(fake, 300, "test", SIGSEGV, NULL)->ppid = 202;
	child_of(201, fake_exit(fake, 202, "timeout", 0, 1, 0));
	fake->births[200] = fake->births[201] = FAKE_START_US + 1;
	next_sample(fake);
	child_of(200, fake_exit(fake, 201, "timeout", 0, 1, 0));
	next_sample(fake);
	child_of(COMMAND, fake_exit(fake, 200, "run.sh", 0, 1, 0));
	end_suite(fake);
	assert_holds(judge("no-crashes"), FAILS("test: SIGSEGV; chain: run.sh > timeout > test ("));
	assert_holds(show(report_json), "\"chain\":[[]\"run.sh\",\"timeout\",\"test\"]");
}

TEST(an_orphan_is_named_after_the_test_that_left_it)
{
	child_of(COMMAND, fake_exit(fake, 200, "test_net", 0, 1, 0));
	next_sample(fake);
	for (int i = 0; i < 30; i++, next_sample(fake)) {
		fake_live(fake, COMMAND, "run.sh", 0, 1);
		fake_live(fake, 300, "server", 0, 1)->first_ppid = 200;
	}
	fake_live(fake, 300, "server", 0, 1)->first_ppid = 200;
	fake_live(fake, 301, "stray", 0, 1);
	end_suite(fake);
	assert_holds(
		judge("no-leftovers"),
		FAILS("stray (301) outlived the command (*server (300) outlived the command; chain: run.sh > test_net > server"));
}

TEST(a_later_owner_of_a_pid_is_nobodys_parent)
{
	crash(fake, 300, "test", SIGSEGV, NULL)->ppid = 200;
	for (int i = 0; i < 3; i++)
		next_sample(fake);
	child_of(COMMAND, fake_exit(fake, 200, "stranger", 0, 1, 0));
	end_suite(fake);
	assert_lacks(judge("no-crashes"), "stranger");
}

TEST(parents_that_go_round_in_a_circle_do_no_harm)
{
	crash(fake, 300, "a", SIGSEGV, NULL)->ppid = 301;
	crash(fake, 301, "b", SIGSEGV, NULL)->ppid = 300;
	end_suite(fake);
	assert_holds(judge("no-crashes"), FAILS("a: SIGSEGV; chain: ... > b > a"));
}

TEST(beside_the_whole_machine_only_the_commands_processes_are_leftovers)
{
	fake->source.sample.measured &= ~ONLY_COMMAND;
	fake_live(fake, 7, "sshd", 0, 1);
	end_suite(fake);
	assert_holds(judge("no-leftovers"), UNJUDGED("without --all"));
	fake->count -= 2;
	fake_live(fake, 300, "server", 0, 1)->first_ppid = COMMAND;
	end_suite(fake);
	assert_holds(judge("no-leftovers"), FAILS("server (300)"));
	assert_lacks(judge("no-leftovers"), "sshd");
}

TEST(a_kernel_report_names_the_program_of_its_thread)
{
	fake_kernel(fake, "WARNING in do_thing", 301, "helper")->tgid = 300;
	fake_kernel(fake, "OOM kill", 400, "hog");
	child_of(COMMAND, fake_exit(fake, 300, "test", 0, 1, 0));
	end_suite(fake)->taint = (int64_t)TAINT_WARN;
	assert_holds(
		judge("no-kernel-errors"),
		FAILS("WARNING in do_thing: test; chain: run.sh > test (PID 300 at *, in thread 301; dmesg calls it helper)"));
	assert_lacks(judge("no-kernel-errors"), "hog");
	assert_holds(
		show(report_text),
		"Kernel reports\n  WARNING in do_thing: test\n*Outside the recording or the filter\n  OOM kill: hog\n");
	assert_holds(show(report_json),
		     "\"kind\":\"WARNING\",\"function\":\"do_thing\"*\"pid\":300,\"tid\":301");
	assert_holds(show(report_json), "\"outside\": [[]*\"hog\"");
}

TEST(a_kernel_that_reports_no_more_hung_tasks_cannot_pass)
{
	child_of(COMMAND, fake_exit(fake, 300, "test", 0, 1, 0));
	end_suite(fake)->hung_task_warnings = 0;
	assert_holds(judge("no-kernel-errors"), "stopped reporting hung tasks*not ok");
	assert_holds(show(report_text), "used up its reports of hung tasks");
}

TEST(an_expected_report_excuses_only_its_own_taint)
{
	struct row *end;

	expected.kernel = (struct text_list){ (const char *[]){ "warning in do_*" }, 1 };
	fake_kernel(fake, "WARNING in do_thing", 300, "test");
	end = end_suite(fake);
	end->taint = (int64_t)(TAINT_WARN | BIT(12));
	assert_holds(judge("no-kernel-errors"), "expected: WARNING in do_thing*" PASSES);
	end->taint |= (int64_t)TAINT_MACHINE_CHECK;
	assert_holds(judge("no-kernel-errors"),
		     FAILS("no report explains: M (a machine check) (by"));
	fake->rows[0].taint = end->taint;
	assert_holds(judge("no-kernel-errors"), PASSES);
}

TEST(a_log_with_a_hole_blocks_only_the_kernels_rule)
{
	struct row *end = end_suite(fake);

	end->log_lost = 1;
	assert_holds(judge("no-kernel-errors"), UNJUDGED("overrun"));
	assert_holds(judge("no-new-crashes"), PASSES);
	end->log_lost = 0;
	end->kernel_reports = 1;
	assert_holds(judge("no-kernel-errors"), UNJUDGED("part of the kernel's log"));
	fake->source.sample.measured &= ~HAS_KERNEL_LOG;
	assert_holds(judge("no-kernel-errors"), UNJUDGED("CAP_SYSLOG"));
	assert_holds(judge("no-crashes"), PASSES);
}

TEST(a_wait_is_judged_on_what_was_seen_and_on_what_may_have_been)
{
	for (int64_t seconds = 0; seconds <= 3; seconds++, next_sample(fake))
		block(seconds);
	end_suite(fake);
	assert_holds(
		judge_hung(3000),
		FAILS("writer: in uninterruptible sleep for 3.0 s; waits in percpu_rwsem_wait < vfs_write; chain: run.sh > writer (PID 200, in thread 201"));
	assert_holds(judge_hung(4000), UNJUDGED("may have reached the limit"));
	assert_holds(judge_hung(5000), PASSES);
	assert_lacks(show(report_text), "Hung");
}

TEST(a_wait_that_outlasts_the_recording_cannot_pass)
{
	for (int64_t seconds = 0; seconds < 2; seconds++, next_sample(fake))
		block(seconds);
	block(2);
	end_suite(fake);
	assert_holds(judge_hung(600000), UNJUDGED("and still at the end"));
	assert_holds(show(report_text),
		     "Hung threads\n  writer: *2.0 s, and still at the end\n    waits in");
	assert_holds(show(report_json), "\"tid\":201,\"seconds\":2.000000,\"still_waiting\":true");
}

TEST(samples_must_be_closer_than_the_wait_that_is_forbidden)
{
	next_sample(fake);
	end_suite(fake);
	assert_holds(judge_hung(1000), PASSES);
	assert_holds(judge_hung(500), UNJUDGED("samples were up to 1.0 s apart"));
}

TEST(a_crash_is_new_by_its_program_its_signal_or_its_function)
{
	struct row *row;

	old->count -= 2;
	crash(old, 300, "test", SIGSEGV,
	      "strlen (libc.so.6+0x10) | parse (test+0x20) a.c:7 | main (test+0x30)");
	end_suite(old);
	crash(fake, 300, "test", SIGSEGV, "parse.isra.0 (test+0x99) a.c:9 | main (test+0x30)");
	row = end_suite(fake) - 2;
	assert_holds(judge("no-new-crashes"), "as before: test: SIGSEGV*" PASSES);
	row->stack = "strlen (libc.so.6+0x10) | print (test+0x20) a.c:7";
	assert_holds(judge("no-new-crashes"), FAILS("test: SIGSEGV; in strlen < print"));
	row->stack = NULL;
	assert_holds(judge("no-new-crashes"), PASSES);
	row->signal = SIGBUS;
	assert_holds(judge("no-new-crashes"), FAILS("test: SIGBUS"));
	row->signal = SIGSEGV;
	row->comm = "other";
	assert_holds(judge("no-new-crashes"), FAILS("other: SIGSEGV"));
	old->count--;
	assert_holds(judge("no-new-crashes"),
		     UNJUDGED("the baseline has no end row*other: SIGSEGV"));
}

TEST(a_new_crash_is_not_lost_among_many_known_ones)
{
	old->count -= 2;
	for (int i = 0; i < 30; i++) {
		crash(old, 300 + i, "test", SIGSEGV, fake_text(old, "case_%d (test+0x10)", i));
		crash(fake, 300 + i, "test", SIGSEGV,
		      fake_text(fake, "case_%d (test+0x10)", i + 1));
	}
	end_suite(old);
	end_suite(fake);
	assert_holds(judge("no-new-crashes"), FAILS("in case_30;"));
	assert_lacks(judge("no-new-crashes"), "case_29");
}

TEST(a_kernel_error_is_new_by_its_message)
{
	old->count -= 2;
	fake_kernel(old, "WARNING in known", 300, "test_a");
	end_suite(old);
	fake_kernel(fake, "WARNING in known", 301, "kworker/0:1");
	end_suite(fake);
	assert_holds(judge("no-new-crashes"), PASSES);
	fake->rows[fake->count - 3].message = "WARNING in fresh";
	assert_holds(judge("no-new-crashes"), FAILS("WARNING in fresh"));
}

TEST(a_signal_excuses_no_other_in_a_crash_or_a_loop)
{
	expected.crashes = &(struct expected_crash){ "abort*", SIGABRT };
	expected.crash_count = 1;
	for (int64_t pid = 300; pid < 306; pid++, next_sample(fake))
		crash(fake, pid, "abort01", SIGABRT, NULL);
	end_suite(fake);
	assert_holds(judge("no-crashes"), PASSES);
	assert_holds(judge("no-failures"), PASSES);
	assert_holds(judge("no-crash-loops"), "expected: abort01: 6 runs*" PASSES);
	fake->rows[fake->count - 4].signal = SIGSEGV;
	assert_holds(judge("no-crashes"), FAILS("abort01: SIGSEGV"));
	assert_holds(judge("no-crash-loops"), FAILS("abort01: 6 runs"));
}

TEST(a_failure_is_an_exit_code_or_a_crash_of_a_matching_program)
{
	child_of(COMMAND, fake_exit(fake, 300, "test_a", 0, 1, 3));
	crash(fake, 301, "test_b", SIGBUS, NULL);
	crash(fake, 302, "stopped", SIGTERM, NULL);
	end_suite(fake);
	assert_holds(judge_with("no-failures", "test_*", 0),
		     FAILS("test_a (300) exited with 3; chain: run.sh > test_a\n*test_b: SIGBUS"));
	assert_holds(judge_with("no-failures", "stopped", 0), PASSES);
	assert_holds(judge_with("no-failures", "tset_*", 0), UNJUDGED("no process matches"));
	fake->rows[fake->count - 1].end_reason = END_TIMEOUT;
	assert_holds(judge_with("no-failures", "stopped", 0), UNJUDGED("--timeout"));
}

TEST(no_name_can_send_lava_a_signal)
{
	format = results_lava;
	crash(fake, 300, "<LAVA_SIGNAL_X>", SIGSEGV, NULL);
	end_suite(fake);
	assert_holds(
		judge("no-crashes"),
		"# no-crashes: *\n<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=no-crashes RESULT=fail>\n");
	assert_lacks(judge("no-crashes"), "<LAVA_SIGNAL_X");
	fake->count--;
	assert_holds(judge("no-oom"), "TEST_CASE_ID=no-oom RESULT=unknown>\n");
}

static struct fake *begin_suite(void)
{
	struct fake *suite = fake_new(FAKE_SUITE);

	suite->births[COMMAND] = FAKE_START_US;
	fake_machine(suite);
	return suite;
}

static int begin(void **state)
{
	fake = begin_suite();
	old = begin_suite();
	end_suite(old);
	expected = (struct expected){ 0 };
	format = results_ktap;
	return 0;
}

static int finish(void **state)
{
	fake_free(fake);
	fake_free(old);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_CASE(a_chain_is_whole_though_each_parent_ends_samples_after_its_child),
		FIXTURE_CASE(an_orphan_is_named_after_the_test_that_left_it),
		FIXTURE_CASE(a_later_owner_of_a_pid_is_nobodys_parent),
		FIXTURE_CASE(parents_that_go_round_in_a_circle_do_no_harm),
		FIXTURE_CASE(beside_the_whole_machine_only_the_commands_processes_are_leftovers),
		FIXTURE_CASE(a_kernel_report_names_the_program_of_its_thread),
		FIXTURE_CASE(a_kernel_that_reports_no_more_hung_tasks_cannot_pass),
		FIXTURE_CASE(an_expected_report_excuses_only_its_own_taint),
		FIXTURE_CASE(a_log_with_a_hole_blocks_only_the_kernels_rule),
		FIXTURE_CASE(a_wait_is_judged_on_what_was_seen_and_on_what_may_have_been),
		FIXTURE_CASE(a_wait_that_outlasts_the_recording_cannot_pass),
		FIXTURE_CASE(samples_must_be_closer_than_the_wait_that_is_forbidden),
		FIXTURE_CASE(a_crash_is_new_by_its_program_its_signal_or_its_function),
		FIXTURE_CASE(a_new_crash_is_not_lost_among_many_known_ones),
		FIXTURE_CASE(a_kernel_error_is_new_by_its_message),
		FIXTURE_CASE(a_signal_excuses_no_other_in_a_crash_or_a_loop),
		FIXTURE_CASE(a_failure_is_an_exit_code_or_a_crash_of_a_matching_program),
		FIXTURE_CASE(no_name_can_send_lava_a_signal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
