/* SPDX-License-Identifier: MIT */
/* For rules.c: the function that judges each rule, and the helpers that the judges share. */
#pragma once

#include "commands/check/rules.h"

/* Evidence for a worse outcome replaces that for a milder one. */
void verdict_note(struct verdict *verdict, enum outcome outcome, struct evidence evidence);

/* The next program from *at on that the rule's GLOB matches; NULL after the last. */
const struct program *verdict_next_match(struct verdict *verdict, const struct report *report,
					 size_t *at);

/* judge_findings.c */
judge_fn judge_findings, judge_loops, judge_other_leaks, judge_kernel_errors, judge_hangs,
	judge_leftovers, judge_failures, judge_new_crashes, judge_downtime;

/* judge_limits.c */
judge_fn judge_peak, judge_cpu, judge_growth;
