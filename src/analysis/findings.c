// SPDX-License-Identifier: MIT
#include "analysis/findings.h"

static void add(struct findings *findings, struct finding finding)
{
	findings->at = grow_array(findings->at, findings->count, sizeof(finding));
	findings->at[findings->count++] = finding;
}

/* An OOM kill is always worth a line of its own. */
static void mark_crashes_in_loop(struct program *program, const struct crash_loop *loop)
{
	for (size_t i = 0; program && i < program->crash_group_count; i++) {
		struct crash_group *crashes = &program->crash_groups[i];

		crashes->in_loop |=
			crashes->exit_reason.cause != CAUSE_OOM &&
			exit_reason_equal(&crashes->exit_reason, &loop->streak.exit_reason);
	}
}

static void add_crashes(struct findings *findings, const struct program *program)
{
	for (size_t i = 0; i < program->crash_group_count; i++) {
		const struct crash_group *crashes = &program->crash_groups[i];
		bool oom = crashes->exit_reason.cause == CAUSE_OOM;

		add(findings,
		    (struct finding){ oom ? FINDING_OOM : FINDING_CRASH, program_name(program),
				      crashes->in_loop, .crashes = crashes });
	}
}

static int compare_crashes(const void *a, const void *b)
{
	const struct finding *first = a, *second = b;
	int order = descending(second->kind, first->kind);

	if (!order)
		order = descending(first->crashes->count, second->crashes->count);
	if (!order)
		order = strcmp(first->comm, second->comm);
	return order ? order
		     : exit_reason_compare(&first->crashes->exit_reason,
					   &second->crashes->exit_reason);
}

/* The loops and the leaks come in order already. */
struct findings findings_gather(const struct group_table *programs, const struct loop_list *loops,
				const struct leaks *leaks)
{
	struct findings findings = { 0 };

	for (const struct crash_loop *loop = loops->at; loop < loops->at + loops->count; loop++) {
		add(&findings, (struct finding){ FINDING_LOOP, loop->comm, .loop = loop });
		mark_crashes_in_loop(
			program_of(group_table_find(programs, group_named(loop->comm))), loop);
	}
	for (struct group *group = programs->groups; group; group = group->hh.next)
		add_crashes(&findings, program_of(group));
	if (findings.count > loops->count)
		qsort(findings.at + loops->count, findings.count - loops->count,
		      sizeof(*findings.at), compare_crashes);
	for (size_t i = 0; i < leaks->count; i++)
		add(&findings,
		    (struct finding){ FINDING_LEAK, leaks->at[i].comm, .leak = &leaks->at[i] });
	return findings;
}
