// SPDX-License-Identifier: MIT
/* The rules that forbid a kind of finding. */
#include "commands/check/judges.h"
#include "findings/same_finding.h"

#define CRASHES (BIT(FINDING_OOM) | BIT(FINDING_CRASH))

static void fail_unless_expected(struct verdict *verdict, const struct check_input *input,
				 const struct finding *finding)
{
	bool expected = is_expected(&input->expected, finding);

	verdict_note(verdict, expected ? OUTCOME_PASSED : OUTCOME_FAILED,
		     (struct evidence){ expected ? EVIDENCE_EXPECTED : EVIDENCE_FINDING,
					.finding = finding });
}

/* Findings that were dropped for lack of room may or may not have been expected. */
static void doubt_if_dropped(struct verdict *verdict, int64_t dropped)
{
	if (dropped)
		verdict_note(verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ .kind = EVIDENCE_TOO_MANY });
}

void judge_findings(struct verdict *verdict, const struct check_input *input)
{
	const struct findings *findings = &input->report->findings;
	uint64_t kinds = verdict->rule->type->findings;

	for_each_finding (finding, findings, kinds)
		fail_unless_expected(verdict, input, finding);
	if (kinds & BIT(FINDING_LEAK))
		doubt_if_dropped(verdict, findings_dropped(findings, FINDING_LEAK));
	if (kinds & BIT(FINDING_LIMIT))
		doubt_if_dropped(verdict, findings_dropped(findings, FINDING_LIMIT));
}

/* Without its successful exits, a program that fails now and then looks like a loop. */
void judge_loops(struct verdict *verdict, const struct check_input *input)
{
	if (!(input->report->problems & NO_GOOD_EXITS))
		judge_findings(verdict, input);
}

void judge_other_leaks(struct verdict *verdict, const struct check_input *input)
{
	const struct findings *findings = &input->report->findings;
	uint64_t kinds = verdict->rule->leak_kinds, problems = 0;

	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++) {
		if (!(kinds & BIT(kind)))
			continue;
		problems |= leak_types[kind].spoiled_by & input->report->problems;
		doubt_if_dropped(verdict, findings->leaks.of[kind].dropped);
	}
	/* "all" is all kinds that the recording's format has. */
	if (verdict->rule->all_leak_kinds)
		problems &= ~NO_SHMEM;
	if (problems && verdict->outcome == OUTCOME_PASSED)
		verdict_note(verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ EVIDENCE_PROBLEM, .problems = problems });
	for_each_finding (finding, findings, BIT(FINDING_OTHER_LEAK))
		if (kinds & BIT(finding->leak->kind))
			fail_unless_expected(verdict, input, finding);
}

void judge_downtime(struct verdict *verdict, const struct check_input *input)
{
	for_each_finding (finding, &input->report->findings, BIT(FINDING_DOWNTIME))
		if (hole_is_between_runs(finding->hole))
			verdict_note(verdict, OUTCOME_FAILED,
				     (struct evidence){ EVIDENCE_FINDING, .finding = finding });
}

void judge_kernel_errors(struct verdict *verdict, const struct check_input *input)
{
	const struct findings *findings = &input->report->findings;

	for_each_finding (finding, findings, BIT(FINDING_KERNEL))
		if (kernel_error_is_fault(finding->kernel))
			fail_unless_expected(verdict, input, finding);
	doubt_if_dropped(verdict, findings->kernel.dropped);
}

/*
 * A wait began before the first sample that saw it, and ended after the last. So it may have lasted
 * up to two gaps longer than was measured; and one gap, if no sample saw it. The limit is given a
 * tenth more, or jitter would decide whether samples 1 s apart can judge a limit of 2 s.
 */
void judge_hangs(struct verdict *verdict, const struct check_input *input)
{
	const struct findings *findings = &input->report->findings;
	const struct hangs *hangs = &findings->hangs;
	int64_t limit_us = verdict->rule->limit / NS_PER_US, gap_us = hangs->longest_gap_us;
	int64_t doubtful_us = limit_us + limit_us / 10;

	if (verdict->outcome == OUTCOME_PASSED &&
	    gap_us * (hangs->any_blocked ? 2 : 1) > doubtful_us)
		verdict_note(verdict, OUTCOME_UNJUDGED,
			     (struct evidence){ EVIDENCE_SPARSE_SAMPLES, .value = gap_us });
	if (hangs->dropped_us && hangs->dropped_us + 2 * gap_us > doubtful_us)
		doubt_if_dropped(verdict, 1);
	for_each_finding (finding, findings, BIT(FINDING_HUNG)) {
		if (finding->hang->waited_us >= limit_us)
			fail_unless_expected(verdict, input, finding);
		else if (finding->hang->any_lasts ||
			 finding->hang->waited_us + 2 * gap_us > doubtful_us)
			verdict_note(
				verdict, OUTCOME_UNJUDGED,
				(struct evidence){ EVIDENCE_MAY_HAVE_HUNG, .finding = finding });
	}
}

void judge_leftovers(struct verdict *verdict, const struct check_input *input)
{
	judge_findings(verdict, input);
	verdict->evidence_omitted += findings_dropped(&input->report->findings, FINDING_LEFTOVER);
}

void judge_failures(struct verdict *verdict, const struct check_input *input)
{
	const struct program *program;

	for (size_t at = 0; (program = verdict_next_match(verdict, input->report, &at));)
		if (program->error_exits)
			verdict_note(verdict, OUTCOME_FAILED,
				     (struct evidence){ EVIDENCE_FAILURES, .program = program });
	for_each_finding (finding, &input->report->findings, CRASHES)
		if (name_matches(verdict->rule->glob, finding->identity.comm,
				 finding->identity.program))
			fail_unless_expected(verdict, input, finding);
}

static bool occurs_in(const struct findings *baseline, const struct finding_index *index,
		      const struct finding *finding)
{
	if (finding->kind == FINDING_KERNEL && !finding->kernel->message)
		return !(finding->kernel->taint & ~baseline->kernel.gained_taint);
	return finding_index_has(index, finding);
}

/* The kernel's errors count as crashes here, as far as the recording has them. */
void judge_new_crashes(struct verdict *verdict, const struct check_input *input)
{
	const struct findings *findings = &input->report->findings,
			      *old = &input->baseline->findings;
	uint64_t problems = verdict->rule->type->spoiled_by & input->baseline->problems;
	struct finding_index index = finding_index_make(old);

	for_each_finding (finding, findings, CRASHES | BIT(FINDING_KERNEL)) {
		if (finding->kind == FINDING_KERNEL && !kernel_error_is_fault(finding->kernel))
			continue;
		if (occurs_in(old, &index, finding))
			verdict_note(verdict, OUTCOME_PASSED,
				     (struct evidence){ EVIDENCE_AS_BEFORE, .finding = finding });
		else if (problems && !is_expected(&input->expected, finding))
			verdict_note(verdict, OUTCOME_UNJUDGED,
				     (struct evidence){ EVIDENCE_PERHAPS_NEW, .finding = finding,
							.problems = problems });
		else
			fail_unless_expected(verdict, input, finding);
	}
	finding_index_free(&index);
	doubt_if_dropped(verdict,
			 findings->kernel.dropped + findings->crashes.merged + old->crashes.merged);
}
