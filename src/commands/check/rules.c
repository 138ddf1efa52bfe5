// SPDX-License-Identifier: MIT
#include "commands/check/rules.h"

#include "commands/check/judges.h"

void verdict_note(struct verdict *verdict, enum outcome outcome, struct evidence evidence)
{
	if (outcome < verdict->outcome)
		return;
	if (outcome > verdict->outcome)
		*verdict = (struct verdict){ .rule = verdict->rule, .outcome = outcome };
	if (verdict->evidence_count == MAX_EVIDENCE)
		verdict->evidence_omitted++;
	else
		verdict->evidence[verdict->evidence_count++] = evidence;
}

const struct program *verdict_next_match(struct verdict *verdict, const struct report *report,
					 size_t *at)
{
	bool first = !*at;

	while (*at < report->totals->count) {
		const struct program *program = report->totals->programs[(*at)++];

		if (name_matches(verdict->rule->glob, program->group.key.name,
				 program->group.key.qualifier))
			return program;
	}
	/* Where only failures have rows, it is no mistake that nothing matches "*". */
	if (first && !((report->problems & NO_GOOD_EXITS) && strcmp(verdict->rule->glob, "*") == 0))
		verdict_note(verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ .kind = EVIDENCE_NO_MATCH });
	return NULL;
}

#define SPOILS_CRASHES (MISSING_PROCESSES | NO_CAUSES)
#define SPOILS_PEAKS (MISSING_PROCESSES | NO_LIVE_ROWS | NO_PEAKS)
#define SPOILS_CPU \
	(MISSING_PROCESSES | NO_LIVE_ROWS | NO_CPU | APPROXIMATE_CPU | TOO_MANY_PROCESSES)

const struct rule_type rule_types[] = {
	{ "no-crashes", SPOILS_CRASHES, judge_findings,
	  .findings = BIT(FINDING_CRASH) | BIT(FINDING_OOM) },
	{ "no-oom", SPOILS_CRASHES, judge_findings, .findings = BIT(FINDING_OOM) },
	{ "no-crash-loops", SPOILS_CRASHES | NO_EXIT_PARENTS | TOO_MANY_LOOPS | NO_GOOD_EXITS,
	  judge_loops, .findings = BIT(FINDING_LOOP) },
	{ "no-leaks", MISSING_PROCESSES | NO_LIVE_ROWS | TOO_SHORT_FOR_LEAKS | UNREAD_MEMORY,
	  judge_findings, .findings = BIT(FINDING_LEAK) },
	{ "no-leaks-of", MISSING_PROCESSES | NO_LIVE_ROWS, judge_other_leaks,
	  .argument = ARGUMENT_LEAK_KINDS },
	{ "no-failures", SPOILS_CRASHES | COMMAND_TIMED_OUT, judge_failures,
	  .argument = ARGUMENT_GLOB },
	{ "no-new-crashes", SPOILS_CRASHES, judge_new_crashes, .argument = ARGUMENT_FILE },
	{ "no-kernel-errors", MISSING_KERNEL_ERRORS, judge_kernel_errors, .whole_machine = true },
	{ "no-downtime", MISSING_TIME, judge_downtime, .findings = BIT(FINDING_DOWNTIME),
	  .whole_machine = true },
	{ "no-hung", MISSING_LIVE_PROCESSES | NO_LIVE_ROWS | NO_HANGS | NO_MACHINE_ROWS,
	  judge_hangs, .argument = ARGUMENT_SECONDS },
	{ "no-deadlocks",
	  MISSING_LIVE_PROCESSES | NO_DEADLOCKS | MISSED_DEADLOCK_CHECKS | TOO_SHORT_FOR_DEADLOCKS,
	  judge_findings, .findings = BIT(FINDING_DEADLOCK) },
	{ "no-limits-hit", SPOILS_CRASHES | NO_LIVE_ROWS | MISSING_LIMITS, judge_findings,
	  .findings = BIT(FINDING_LIMIT) },
	{ "no-leftovers",
	  MISSING_LIVE_PROCESSES | NO_LIVE_ROWS | NOT_ONLY_COMMAND | COMMAND_TIMED_OUT |
		  ENDS_AFTER_RANGE,
	  judge_leftovers, .findings = BIT(FINDING_LEFTOVER) },
	{ "max-rss", SPOILS_PEAKS, judge_peak, .argument = ARGUMENT_LIMIT, .measure = MEASURE_RSS },
	{ "max-pss", SPOILS_PEAKS, judge_peak, .argument = ARGUMENT_LIMIT, .measure = MEASURE_PSS },
	{ "max-cpu", SPOILS_CPU, judge_cpu, .argument = ARGUMENT_LIMIT, .measure = MEASURE_CPU },
	{ "baseline", SPOILS_CPU | NO_PEAKS, judge_growth, .argument = ARGUMENT_FILE },
	{ 0 },
};

const struct rule_type *rule_type_named(const char *name)
{
	for (const struct rule_type *type = rule_types; type->name; type++)
		if (strcmp(type->name, name) == 0)
			return type;
	return NULL;
}

static void note_holes(struct verdict *verdict, const struct findings *findings)
{
	for_each_finding (finding, findings, BIT(FINDING_DOWNTIME))
		verdict_note(verdict, verdict->outcome,
			     (struct evidence){ EVIDENCE_NOT_JUDGED, .finding = finding });
}

struct verdict rule_judge(const struct rule *rule, const struct check_input *input)
{
	uint64_t problems = rule->type->spoiled_by & input->report->problems;
	struct verdict verdict = { .rule = rule };
	bool filtered = !rule->type->whole_machine;

	if (filtered && (coverage_any(report_coverage(input->report)) & ONLY_FILTERED))
		verdict_note(&verdict, OUTCOME_PASSED,
			     (struct evidence){ .kind = EVIDENCE_FILTERED });
	if (filtered && filter_kinds(&input->report->config.filter))
		verdict_note(&verdict, OUTCOME_PASSED,
			     (struct evidence){ .kind = EVIDENCE_NARROWED });
	if (range_is_set(&report_coverage(input->report)->source->range))
		verdict_note(&verdict, OUTCOME_PASSED, (struct evidence){ .kind = EVIDENCE_RANGE });
	if (problems)
		verdict_note(&verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ EVIDENCE_PROBLEM, .problems = problems });
	rule->type->judge(&verdict, input);
	if (verdict.outcome != OUTCOME_FAILED)
		note_holes(&verdict, &input->report->findings);
	return verdict;
}
