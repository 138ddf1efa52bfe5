// SPDX-License-Identifier: MIT
#include "analysis/rules.h"

#include "analysis/judges.h"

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

	while (*at < report->program_count) {
		const struct program *program = report->programs[(*at)++];

		if (name_matches(verdict->rule->glob, program->group.key.name,
				 program->group.key.qualifier))
			return program;
	}
	/* Where only failures have rows, it is no mistake that nothing matches "*". */
	if (first && !(!(report->has & HAS_GOOD_EXITS) && strcmp(verdict->rule->glob, "*") == 0))
		verdict_note(verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ .kind = EVIDENCE_NO_MATCH });
	return NULL;
}

#define NEEDS_CRASHES (NEEDS_WHOLE_RECORDING | HAS_CAUSES)
#define NEEDS_PEAKS (NEEDS_WHOLE_RECORDING | HAS_LIVE | HAS_RSS | HAS_PEAKS)
#define NEEDS_CPU (NEEDS_WHOLE_RECORDING | HAS_LIVE | HAS_CPU | HAS_EXACT_CPU | HAS_ALL_TOTALS)

const struct rule_type rule_types[] = {
	{ "no-crashes", NEEDS_CRASHES, judge_findings,
	  .findings = BIT(FINDING_CRASH) | BIT(FINDING_OOM) },
	{ "no-oom", NEEDS_CRASHES, judge_findings, .findings = BIT(FINDING_OOM) },
	{ "no-crash-loops", NEEDS_CRASHES | HAS_PARENTS | HAS_ALL_LOOPS | HAS_GOOD_EXITS,
	  judge_loops, .findings = BIT(FINDING_LOOP) },
	{ "no-leaks", NEEDS_WHOLE_RECORDING | HAS_LIVE | HAS_HISTORY | HAS_PRIVATE_MEMORY,
	  judge_findings, .findings = BIT(FINDING_LEAK) },
	{ "no-leaks-of", NEEDS_WHOLE_RECORDING | HAS_LIVE, judge_other_leaks,
	  .argument = ARGUMENT_LEAK_KINDS },
	{ "no-failures", NEEDS_CRASHES | HAS_NO_TIMEOUT, judge_failures,
	  .argument = ARGUMENT_GLOB },
	{ "no-new-crashes", NEEDS_CRASHES, judge_new_crashes, .argument = ARGUMENT_FILE },
	{ "no-kernel-errors", NEEDS_FOR_KERNEL, judge_kernel_errors, .whole_machine = true },
	{ "no-downtime", NEEDS_ALL_TIME, judge_downtime, .findings = BIT(FINDING_DOWNTIME),
	  .whole_machine = true },
	{ "no-hung", NEEDS_ALL_PROCESSES | HAS_LIVE | HAS_HANGS | HAS_MACHINE, judge_hangs,
	  .argument = ARGUMENT_SECONDS },
	{ "no-leftovers",
	  NEEDS_ALL_PROCESSES | HAS_LIVE | ONLY_COMMAND | HAS_NO_TIMEOUT | HAS_LAST_SAMPLE,
	  judge_leftovers, .findings = BIT(FINDING_LEFTOVER) },
	{ "max-rss", NEEDS_PEAKS, judge_peak, .argument = ARGUMENT_LIMIT, .measure = MEASURE_RSS },
	{ "max-pss", NEEDS_PEAKS, judge_peak, .argument = ARGUMENT_LIMIT, .measure = MEASURE_PSS },
	{ "max-cpu", NEEDS_CPU, judge_cpu, .argument = ARGUMENT_LIMIT, .measure = MEASURE_CPU },
	{ "baseline", NEEDS_CPU | HAS_RSS | HAS_PEAKS, judge_growth, .argument = ARGUMENT_FILE },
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
	uint64_t lacks = rule->type->needs & ~input->report->has;
	struct verdict verdict = { .rule = rule };
	bool filtered = !rule->type->whole_machine;

	if (filtered && (coverage_any(report_coverage(input->report)) & ONLY_FILTERED))
		verdict_note(&verdict, OUTCOME_PASSED,
			     (struct evidence){ .kind = EVIDENCE_FILTERED });
	if (filtered && filter_kinds(&input->report->config.filter))
		verdict_note(&verdict, OUTCOME_PASSED,
			     (struct evidence){ .kind = EVIDENCE_NARROWED });
	if (stretch_is_set(&report_coverage(input->report)->source->stretch))
		verdict_note(&verdict, OUTCOME_PASSED,
			     (struct evidence){ .kind = EVIDENCE_STRETCH });
	if (lacks)
		verdict_note(&verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ EVIDENCE_LACK, .lacks = lacks });
	rule->type->judge(&verdict, input);
	if (verdict.outcome != OUTCOME_FAILED)
		note_holes(&verdict, &input->report->findings);
	return verdict;
}
