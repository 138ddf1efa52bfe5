// SPDX-License-Identifier: MIT
/* The rules that compare CPU time or memory with a limit, or with an earlier recording. */
#include "commands/check/judges.h"

/* Growth below these is noise, whatever its percentage. */
#define CPU_FLOOR_NS (100 * NS_PER_MS)
#define MEMORY_FLOOR_KB 4096

static void note_unmeasured(struct verdict *verdict, const struct program *program,
			    enum measure_id measure)
{
	/* A problem of the whole recording is reported once, and not again for each program. */
	if (verdict->evidence_count && verdict->evidence->kind == EVIDENCE_PROBLEM)
		return;
	verdict_note(
		verdict, OUTCOME_UNJUDGED,
		(struct evidence){ EVIDENCE_UNMEASURED, .program = program, .measure = measure });
}

/* Fails if the measured peak is above the limit; passes only if its upper bound is not. */
static void judge_peak_of(struct verdict *verdict, const struct program *program)
{
	const struct rule *rule = verdict->rule;
	bool pss = rule->type->measure == MEASURE_PSS;
	const struct process_peak *peak = pss ? &program->pss : &program->rss;

	if (peak->kb > rule->limit)
		verdict_note(verdict, OUTCOME_FAILED,
			     (struct evidence){ EVIDENCE_PEAK, .program = program, .pid = peak->pid,
						.value = peak->kb });
	else if (peak->bound_kb > rule->limit && pss && peak->bound_kb != UNBOUNDED)
		verdict_note(verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ EVIDENCE_UNREAD_PSS, .program = program,
						.value = peak->bound_rss_kb });
	else if (peak->bound_kb > rule->limit)
		note_unmeasured(verdict, program, MEASURE_RSS);
}

/* Whether the program's own rows show a peak at least as high, so that it is reported only once. */
static bool is_named_already(const struct report *report, struct group *before_exec)
{
	const struct program *program =
		program_of(group_table_find(&report->totals->groups, before_exec->key));

	return program && program->rss.kb >= program_of(before_exec)->rss.kb;
}

void judge_peak(struct verdict *verdict, const struct check_input *input)
{
	const struct program *program;

	for (size_t at = 0; (program = verdict_next_match(verdict, input->report, &at));)
		judge_peak_of(verdict, program);
	for (struct group *group = input->report->before_exec.groups; group; group = group->hh.next)
		if (name_matches(verdict->rule->glob, group->key.name, group->key.qualifier) &&
		    !is_named_already(input->report, group))
			judge_peak_of(verdict, program_of(group));
}

void judge_cpu(struct verdict *verdict, const struct check_input *input)
{
	const struct program *program, *busiest = NULL, *unmeasured = NULL;
	int64_t used_ns = 0, unseen_ns = 0, limit_ns = verdict->rule->limit;

	for (size_t at = 0; (program = verdict_next_match(verdict, input->report, &at));) {
		busiest = busiest ? busiest : program;
		if (!unmeasured || program->unseen_cpu_ns > unmeasured->unseen_cpu_ns)
			unmeasured = program;
		used_ns = add_known(used_ns, program->group.total[MEASURE_CPU]);
		unseen_ns = add_known(unseen_ns, program->unseen_cpu_ns);
	}
	if (busiest && used_ns <= limit_ns && add_known(used_ns, unseen_ns) > limit_ns)
		note_unmeasured(verdict, unmeasured, MEASURE_CPU);
	else if (busiest)
		verdict_note(
			verdict, used_ns > limit_ns ? OUTCOME_FAILED : OUTCOME_PASSED,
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
		verdict_note(verdict, OUTCOME_FAILED,
			     (struct evidence){ EVIDENCE_GROWTH, .program = program,
						.measure = measure, .before = before.low,
						.value = now.low });
	else if (grew(before.low, now.high, measure, input->tolerance_permille))
		note_unmeasured(verdict, program, measure);
}

void judge_growth(struct verdict *verdict, const struct check_input *input)
{
	uint64_t problems = verdict->rule->type->spoiled_by & input->baseline->problems;
	bool any_in_common = false;

	/* Against a baseline that is too low, even a failure would be false. */
	if (problems) {
		verdict_note(verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ EVIDENCE_BASELINE_PROBLEM, .problems = problems });
		return;
	}
	for (size_t i = 0; i < input->report->by[BY_COMM].count; i++) {
		const struct program *program = input->report->by[BY_COMM].programs[i];
		const struct program *old = program_of(
			group_table_find(&input->baseline->by[BY_COMM].groups, program->group.key));

		if (!old) {
			verdict_note(verdict, OUTCOME_PASSED,
				     (struct evidence){ EVIDENCE_NEW_PROGRAM, .program = program });
			continue;
		}
		any_in_common = true;
		compare_with_old(verdict, input, program, old, MEASURE_CPU);
		compare_with_old(verdict, input, program, old, MEASURE_RSS);
	}
	if (!any_in_common)
		verdict_note(verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ .kind = EVIDENCE_NOTHING_IN_COMMON });
}
