// SPDX-License-Identifier: MIT
/* The rules that compare CPU time or memory with a limit, or with an earlier recording. */
#include "commands/check/judges.h"

/* Growth below this fails no rule, whatever its percentage. */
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

static void note_growth(struct verdict *verdict, const struct change *change)
{
	const struct program *program = &pair_usage(change->pair)->program;

	if (!change->grew || change->aspect > ASPECT_RSS)
		return;
	if (change->certainty == CHANGE_UNMEASURED)
		note_unmeasured(verdict, program, aspect_measures[change->aspect]);
	else
		verdict_note(verdict,
			     change->certainty == CHANGE_CERTAIN ? OUTCOME_FAILED
								 : OUTCOME_UNJUDGED,
			     (struct evidence){ EVIDENCE_GROWTH, .program = program,
						.change = *change });
}

void judge_growth(struct verdict *verdict, const struct check_input *input)
{
	uint64_t problems = verdict->rule->type->spoiled_by & input->baseline->problems;
	struct comparison comparison;
	struct noise noise[ASPECTS];

	/* Against a baseline that is too low, even a failure would be false. */
	if (problems) {
		verdict_note(verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ EVIDENCE_BASELINE_PROBLEM, .problems = problems });
		return;
	}
	memcpy(noise, usual_noise, sizeof(noise));
	noise[ASPECT_CPU].share = noise[ASPECT_RSS].share =
		(double)input->tolerance_permille / 1000;
	noise[ASPECT_RSS].floor = MEMORY_FLOOR_KB;
	comparison_make(&comparison, input->baseline, input->report, noise);
	for (size_t i = 0; i < comparison.pair_count; i++)
		if (!comparison.pairs[i]->of[SIDE_OLD].count)
			verdict_note(
				verdict, OUTCOME_PASSED,
				(struct evidence){
					EVIDENCE_NEW_PROGRAM,
					.program = &pair_usage(comparison.pairs[i])->program });
	for (size_t i = 0; i < comparison.change_count; i++)
		note_growth(verdict, &comparison.changes[i]);
	if (!comparison.in_both)
		verdict_note(verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ .kind = EVIDENCE_NOTHING_IN_COMMON });
	comparison_free(&comparison);
}
