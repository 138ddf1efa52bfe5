// SPDX-License-Identifier: MIT
/* Each rule passes, fails, or says why it cannot judge. */
#include <signal.h>

#include "base/globs.h"
#include "capture.h"
#include "commands/check/verdicts.h"
#include "fake.h"

#define MB(count) ((int64_t)(count) << 10)
#define MS(count) ((count)*NS_PER_MS)

#define PASSES "\nok 1"
#define FAILS(evidence) evidence "*\nnot ok 1 *[a-z]\n"
#define UNJUDGED(reason) reason "*# ERROR cannot judge"

static struct fake *fake, *old;

/* As KTAP. */
static const char *judge(const char *name, int64_t limit)
{
	const struct rule rule = { .type = rule_type_named(name), .glob = "*", .limit = limit };
	struct report *report = fake_report_for_rules(fake), *baseline = fake_report_for_rules(old);
	const struct verdict verdict = rule_judge(
		&rule, &(struct check_input){ report, baseline, .tolerance_permille = 100 });
	struct result result = { .rule = &rule };

	result_add(&result, report, &verdict, NULL);
	results_ktap(&result, 1, capture_begin());
	words_free(&result.lines);
	report_free(report);
	report_free(baseline);
	return capture_end();
}

/* One process, of 20 MB and 100 ms, through so many samples. Returns its exit row. */
static struct row *run(struct fake *into, int samples)
{
	for (int i = 0; i < samples; i++, fake_next_sample(into)) {
		fake_machine(into);
		fake_live(into, 100, "app", 0, 20);
	}
	fake_machine(into);
	fake_exit(into, 100, "app", 100, 20, 0);
	fake_mark(into, ROW_END);
	return &into->rows[into->count - 2];
}

/* These go by the kernel's log, the start and end rows, or the living alone. */
#define NEED_NO_EXITS "no-kernel-errors no-downtime no-hung no-deadlocks no-leftovers "

/* The others do. */
static void assert_no_rule_passes(const char *expected, const char *others)
{
	for (const struct rule_type *type = rule_types; type->name; type++)
		assert_holds(judge(type->name, INT64_MAX / 4),
			     globs_match(others, type->name) ? PASSES : expected);
}

TEST(a_whole_recording_passes_every_rule)
{
	run(fake, 6);
	for (const struct rule_type *type = rule_types; type->name; type++)
		assert_holds(judge(type->name, INT64_MAX / 4), PASSES);
}

TEST(no_rule_passes_if_anything_can_have_gone_unseen)
{
	struct row *exit = run(fake, 6), *end = exit + 1;

	end->lost = 1;
	assert_no_rule_passes(UNJUDGED("lost exits"), NEED_NO_EXITS);
	end->lost = 0;
	end->end_reason = END_NUM_SAMPLES;
	assert_no_rule_passes(UNJUDGED("ended before its command"), "");
	end->end_reason = END_COMMAND;
	fake->source.sample.measured = FAKE_SUITE | ONLY_NAMESPACE;
	assert_no_rule_passes(UNJUDGED("only part of its /proc"), "no-kernel-errors no-downtime ");
	fake->source.sample.measured = FAKE_SUITE & ~(HAS_EXITS | HAS_CAUSES);
	assert_no_rule_passes(UNJUDGED("did not watch exits"), NEED_NO_EXITS);
	fake->source.sample.measured = FAKE_SUITE;
	fake->source.range.problems = MISSING_ROWS;
	assert_no_rule_passes(UNJUDGED("rows missing"), "");
	fake->source.range.problems = 0;
	fake->count--;
	assert_no_rule_passes(UNJUDGED("no end row"), "");
	assert_holds(judge("max-rss", MB(19)), FAILS("app (100) peaked at 20,480 kB"));
}

TEST(an_exit_without_its_cause_leaves_the_crash_rules_unjudged)
{
	struct row *exit = run(fake, 6);

	exit->cause = exit->exit_code = UNKNOWN;
	exit->signal = SIGKILL;
	assert_holds(judge("no-oom", 0), UNJUDGED("do not say how"));
	assert_holds(judge("max-rss", MB(21)), PASSES);
	exit->signal = SIGSEGV;
	assert_holds(judge("no-crashes", 0), FAILS("app: SIGSEGV"));
}

TEST(a_loop_is_found_without_causes)
{
	for (int64_t pid = 200; pid < 206; pid++, fake_next_sample(fake))
		fake_exit(fake, pid, "worker", 1, 1, 1)->cause = UNKNOWN;
	run(fake, 1);
	assert_holds(judge("no-crash-loops", 0), FAILS("worker: 6 runs*exit code 1"));
}

TEST(an_oom_kill_is_a_crash)
{
	struct row *exit = run(fake, 1);

	exit->cause = CAUSE_OOM;
	exit->signal = SIGKILL;
	assert_holds(judge("no-oom", 0), FAILS("app: killed by the OOM killer"));
	assert_holds(judge("no-crashes", 0), FAILS("app: killed by the OOM killer"));
	assert_holds(judge("no-crash-loops", 0), PASSES);
}

TEST(a_leak_takes_six_samples_to_rule_out)
{
	run(fake, 5);
	assert_holds(judge("no-leaks", 0), UNJUDGED("too short to show a leak"));
}

TEST(a_leak_cannot_be_ruled_out_in_memory_that_was_not_read)
{
	for (int i = 0; i < 12; i++, fake_next_sample(fake)) {
		struct row *row = fake_live(fake, 7, "secret", 0, 20);

		if (i >= 9)
			fields_clear(&rollup_fields, &row->memory);
		row->memory.swap = 0;
		fake_live(fake, 8, "open", 0, 20);
	}
	fake_mark(fake, ROW_END);
	assert_holds(judge("no-leaks", 0), UNJUDGED("memory was not read"));
	assert_holds(judge("max-rss", MB(21)), PASSES);
}

TEST(a_kernel_thread_has_no_memory_to_miss)
{
	for (int i = 0; i < 6; i++, fake_next_sample(fake)) {
		struct row *row = fake_live(fake, 9, "kworker/0:1", 0, 0);

		fields_clear(&rollup_fields, &row->memory);
		row->vss_kb = row->peak_rss_kb = UNKNOWN;
		row->ppid = 2;
		row->parent_comm = "kthreadd";
	}
	run(fake, 6);
	assert_holds(judge("no-leaks", 0), PASSES);
	assert_holds(judge("max-rss", MB(21)), PASSES);
}

TEST(an_early_sample_does_not_vouch_for_a_later_peak)
{
	run(fake, 1)->peak_rss_kb = MB(300);
	assert_holds(judge("max-pss", MB(50)), UNJUDGED("app reached an RSS of 300.0 MB"));
	assert_holds(judge("max-pss", MB(300)), PASSES);
	assert_holds(judge("max-pss", MB(19)), FAILS("peaked at 20,480 kB"));
	assert_holds(judge("max-rss", MB(50)), FAILS("peaked at 307,200 kB"));
}

TEST(memory_that_was_seen_to_be_shared_does_not_count_against_pss)
{
	fake_live(fake, 100, "app", 0, 300)->memory.pss = MB(30);
	fake_next_sample(fake);
	fake_exit(fake, 100, "app", 0, 310, 0);
	fake_mark(fake, ROW_END);
	assert_holds(judge("max-pss", MB(40)), PASSES);
	assert_holds(judge("max-pss", MB(39)), UNJUDGED("reached an RSS of 310.0 MB"));
}

TEST(an_exit_without_memory_leaves_the_memory_rules_unjudged)
{
	struct row *exit = run(fake, 6);

	exit->memory.rss = exit->peak_rss_kb = exit->vss_kb = UNKNOWN;
	assert_holds(judge("max-rss", MB(999)), UNJUDGED("peak RSS of app was not measured"));
	assert_holds(judge("max-pss", MB(999)), UNJUDGED("peak RSS of app was not measured"));
	assert_holds(judge("baseline", 0), UNJUDGED("peak RSS of app was not measured"));
	assert_holds(judge("max-cpu", MS(100)), PASSES);
}

TEST(an_exit_without_cpu_time_is_bounded_only_if_it_lived_under_a_tick)
{
	struct row *brief = fake_exit(fake, 200, "true", 0, 1, 0);

	brief->runtime_ns = brief->user_ns = brief->system_ns = UNKNOWN;
	brief->start_us = brief->time_us - 1000;
	run(fake, 1);
	assert_holds(judge("max-cpu", MS(102)), PASSES);
	assert_holds(judge("max-cpu", MS(101)), UNJUDGED("CPU time of true was not measured"));
	assert_holds(judge("max-cpu", MS(99)), FAILS("used 0.100 s of 0.099 s; the most by app"));
	fake->rows[1].start_us -= 100000;
	assert_holds(judge("max-cpu", MS(9000)), UNJUDGED("CPU time of true was not measured"));
}

TEST(growth_fails_only_against_a_baseline_that_was_measured)
{
	struct row *exit = run(fake, 1), *old_exit = &old->rows[old->count - 2];

	exit->runtime_ns = MS(200);
	assert_holds(judge("baseline", 0), PASSES);
	exit->runtime_ns = MS(201);
	assert_holds(judge("baseline", 0), FAILS("app: CPU time grew from 100 ms to 201 ms"));
	old_exit->runtime_ns = UNKNOWN;
	assert_holds(judge("baseline", 0), UNJUDGED("CPU time of app was not measured"));
	old->count--;
	assert_holds(judge("baseline", 0), UNJUDGED("the baseline has no end row"));
}

TEST(a_pass_names_the_recorders_filter)
{
	fake->source.sample.measured |= ONLY_COMM | ONLY_USER;
	run(fake, 1);
	assert_holds(judge("no-crashes", 0), "with the filter --comm and --user" PASSES);
}

TEST(evidence_is_cut_short_and_counted)
{
	for (int64_t pid = 200; pid < 200 + MAX_EVIDENCE + 3; pid++)
		fake_exit(fake, pid, fake_text(fake, "p%d", (int)pid), 1, 1, KILLED_BY(SIGBUS));
	assert_holds(judge("no-crashes", 0), FAILS("p219: SIGBUS*: and 3 more"));
}

static int begin(void **state)
{
	fake = fake_new(FAKE_SUITE);
	old = fake_new(FAKE_SUITE);
	run(old, 6);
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
		FIXTURE_CASE(a_whole_recording_passes_every_rule),
		FIXTURE_CASE(no_rule_passes_if_anything_can_have_gone_unseen),
		FIXTURE_CASE(an_exit_without_its_cause_leaves_the_crash_rules_unjudged),
		FIXTURE_CASE(a_loop_is_found_without_causes),
		FIXTURE_CASE(an_oom_kill_is_a_crash),
		FIXTURE_CASE(a_leak_takes_six_samples_to_rule_out),
		FIXTURE_CASE(a_leak_cannot_be_ruled_out_in_memory_that_was_not_read),
		FIXTURE_CASE(a_kernel_thread_has_no_memory_to_miss),
		FIXTURE_CASE(an_early_sample_does_not_vouch_for_a_later_peak),
		FIXTURE_CASE(memory_that_was_seen_to_be_shared_does_not_count_against_pss),
		FIXTURE_CASE(an_exit_without_memory_leaves_the_memory_rules_unjudged),
		FIXTURE_CASE(an_exit_without_cpu_time_is_bounded_only_if_it_lived_under_a_tick),
		FIXTURE_CASE(growth_fails_only_against_a_baseline_that_was_measured),
		FIXTURE_CASE(a_pass_names_the_recorders_filter),
		FIXTURE_CASE(evidence_is_cut_short_and_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
