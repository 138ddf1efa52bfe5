// SPDX-License-Identifier: MIT
#include "analysis/rules.h"

/* Growth below these is noise, whatever its percentage. */
#define CPU_FLOOR_NS (100 * NS_PER_MS)
#define MEMORY_FLOOR_KB 4096

/* Evidence for a worse outcome replaces that for a milder one. */
static void note(struct verdict *verdict, enum outcome outcome, struct evidence evidence)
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

static void note_unmeasured(struct verdict *verdict, const struct program *program,
			    enum measure_id measure)
{
	/* What the whole recording lacks is said once, and not again for each program. */
	if (verdict->evidence_count && verdict->evidence->kind == EVIDENCE_LACK)
		return;
	note(verdict, OUTCOME_UNJUDGED,
	     (struct evidence){ EVIDENCE_UNMEASURED, .program = program, .measure = measure });
}

static void judge_findings(struct verdict *verdict, const struct check_input *input)
{
	const struct findings *findings = &input->report->findings;

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->at[i];
		bool expected = !finding_kind_is_leak(finding->kind) &&
				name_matches_any(&input->expected_crashes, finding->identity->comm,
						 finding->identity->program);

		if (verdict->rule->type->findings & BIT(finding->kind))
			note(verdict, expected ? OUTCOME_PASSED : OUTCOME_FAILED,
			     (struct evidence){ expected ? EVIDENCE_EXPECTED : EVIDENCE_FINDING,
						.finding = finding });
	}
}

static void judge_other_leaks(struct verdict *verdict, const struct check_input *input)
{
	const struct findings *findings = &input->report->findings;
	uint64_t kinds = verdict->rule->leak_kinds, lacks = 0;

	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		lacks |= kinds & BIT(kind) ? leak_types[kind].needs & ~input->report->has : 0;
	if (lacks && verdict->outcome == OUTCOME_PASSED)
		note(verdict, OUTCOME_UNJUDGED, (struct evidence){ EVIDENCE_LACK, .lacks = lacks });
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->at[i];

		if (finding->kind == FINDING_OTHER_LEAK && (kinds & BIT(finding->leak->kind)))
			note(verdict, OUTCOME_FAILED,
			     (struct evidence){ EVIDENCE_FINDING, .finding = finding });
	}
}

/* The next program from *at on that the rule's GLOB matches; NULL after the last. */
static const struct program *next_match(struct verdict *verdict, const struct report *report,
					size_t *at)
{
	bool first = !*at;

	while (*at < report->program_count) {
		const struct program *program = report->programs[(*at)++];

		if (name_matches(verdict->rule->glob, program->group.key.name,
				 program->group.key.qualifier))
			return program;
	}
	if (first)
		note(verdict, OUTCOME_UNJUDGED, (struct evidence){ .kind = EVIDENCE_NO_MATCH });
	return NULL;
}

/* It fails if what was measured is above the limit, and passes if what may have been is not. */
static void judge_peak(struct verdict *verdict, const struct check_input *input)
{
	const struct rule *rule = verdict->rule;
	const struct program *program;

	for (size_t at = 0; (program = next_match(verdict, input->report, &at));) {
		bool pss = rule->type->measure == MEASURE_PSS;
		const struct process_peak *peak = pss ? &program->pss : &program->rss;

		if (peak->kb > rule->limit)
			note(verdict, OUTCOME_FAILED,
			     (struct evidence){ EVIDENCE_PEAK, .program = program, .pid = peak->pid,
						.value = peak->kb });
		else if (peak->bound_kb > rule->limit && pss && peak->bound_kb != UNBOUNDED)
			note(verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ EVIDENCE_UNREAD_PSS, .program = program,
						.value = peak->bound_rss_kb });
		else if (peak->bound_kb > rule->limit)
			note_unmeasured(verdict, program, MEASURE_RSS);
	}
}

static void judge_cpu(struct verdict *verdict, const struct check_input *input)
{
	const struct program *program, *busiest = NULL, *unmeasured = NULL;
	int64_t used_ns = 0, unseen_ns = 0, limit_ns = verdict->rule->limit;

	for (size_t at = 0; (program = next_match(verdict, input->report, &at));) {
		busiest = busiest ? busiest : program;
		if (!unmeasured || program->unseen_cpu_ns > unmeasured->unseen_cpu_ns)
			unmeasured = program;
		used_ns = add_known(used_ns, program->group.total[MEASURE_CPU]);
		unseen_ns = add_known(unseen_ns, program->unseen_cpu_ns);
	}
	if (busiest && used_ns <= limit_ns && add_known(used_ns, unseen_ns) > limit_ns)
		note_unmeasured(verdict, unmeasured, MEASURE_CPU);
	else if (busiest)
		note(verdict, used_ns > limit_ns ? OUTCOME_FAILED : OUTCOME_PASSED,
		     (struct evidence){ EVIDENCE_CPU, .program = busiest, .value = used_ns });
}

/* What was measured, and the most that it may have been. */
struct range {
	int64_t low;
	int64_t high;
};

static struct range range_of(const struct program *program, enum measure_id measure)
{
	int64_t cpu_ns = MAX(program->group.total[MEASURE_CPU], 0);

	if (measure == MEASURE_CPU)
		return (struct range){ cpu_ns, add_known(cpu_ns, program->unseen_cpu_ns) };
	return (struct range){ program->rss.kb, MAX(program->rss.kb, program->rss.bound_kb) };
}

static bool grew(int64_t before, int64_t now, enum measure_id measure, int64_t tolerance_permille)
{
	return now - before > (measure == MEASURE_CPU ? CPU_FLOOR_NS : MEMORY_FLOOR_KB) &&
	       (double)(now - before) * 1000 > (double)before * (double)tolerance_permille;
}

static void compare_with_old(struct verdict *verdict, const struct check_input *input,
			     const struct program *program, const struct program *old,
			     enum measure_id measure)
{
	struct range before = range_of(old, measure), now = range_of(program, measure);

	if (grew(before.high, now.low, measure, input->tolerance_permille))
		note(verdict, OUTCOME_FAILED,
		     (struct evidence){ EVIDENCE_GROWTH, .program = program, .measure = measure,
					.before = before.low, .value = now.low });
	else if (grew(before.low, now.high, measure, input->tolerance_permille))
		note_unmeasured(verdict, program, measure);
}

static void judge_growth(struct verdict *verdict, const struct check_input *input)
{
	uint64_t lacks = verdict->rule->type->needs & ~input->baseline->has;
	bool any_in_common = false;

	/* Against a baseline that is too low, even a failure would be false. */
	if (lacks) {
		note(verdict, OUTCOME_UNJUDGED,
		     (struct evidence){ EVIDENCE_BASELINE_LACK, .lacks = lacks });
		return;
	}
	for (size_t i = 0; i < group_table_count(&input->report->comms); i++) {
		const struct program *program = input->report->programs_by_comm[i];
		const struct program *old =
			program_of(group_table_find(&input->baseline->comms, program->group.key));

		if (!old) {
			note(verdict, OUTCOME_PASSED,
			     (struct evidence){ EVIDENCE_NEW_PROGRAM, .program = program });
			continue;
		}
		any_in_common = true;
		compare_with_old(verdict, input, program, old, MEASURE_CPU);
		compare_with_old(verdict, input, program, old, MEASURE_RSS);
	}
	if (!any_in_common)
		note(verdict, OUTCOME_UNJUDGED,
		     (struct evidence){ .kind = EVIDENCE_NOTHING_IN_COMMON });
}

#define NEEDS_CRASHES (NEEDS_WHOLE_RECORDING | HAS_CAUSES)
#define NEEDS_PEAKS (NEEDS_WHOLE_RECORDING | HAS_RSS | HAS_PEAKS)
#define NEEDS_CPU (NEEDS_WHOLE_RECORDING | HAS_CPU | HAS_ALL_TOTALS)

const struct rule_type rule_types[] = {
	{ "no-crashes", NEEDS_CRASHES, judge_findings,
	  .findings = BIT(FINDING_CRASH) | BIT(FINDING_OOM) },
	{ "no-oom", NEEDS_CRASHES, judge_findings, .findings = BIT(FINDING_OOM) },
	{ "no-crash-loops", NEEDS_CRASHES | HAS_PARENTS | HAS_ALL_LOOPS, judge_findings,
	  .findings = BIT(FINDING_LOOP) },
	{ "no-leaks", NEEDS_WHOLE_RECORDING | HAS_LIVE | HAS_HISTORY | HAS_PRIVATE_MEMORY,
	  judge_findings, .findings = BIT(FINDING_LEAK) },
	{ "no-leaks-of", NEEDS_WHOLE_RECORDING | HAS_LIVE, judge_other_leaks,
	  .argument = ARGUMENT_LEAK_KINDS },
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

struct verdict rule_judge(const struct rule *rule, const struct check_input *input)
{
	uint64_t lacks = rule->type->needs & ~input->report->has;
	struct verdict verdict = { .rule = rule };

	if (coverage_any(report_coverage(input->report)) & ONLY_FILTERED)
		note(&verdict, OUTCOME_PASSED, (struct evidence){ .kind = EVIDENCE_FILTERED });
	if (filter_kinds(&input->report->config.filter))
		note(&verdict, OUTCOME_PASSED, (struct evidence){ .kind = EVIDENCE_NARROWED });
	if (lacks)
		note(&verdict, OUTCOME_UNJUDGED,
		     (struct evidence){ EVIDENCE_LACK, .lacks = lacks });
	rule->type->judge(&verdict, input);
	return verdict;
}
