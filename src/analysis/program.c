// SPDX-License-Identifier: MIT
#include "analysis/program.h"

#define MAX_CRASH_GROUPS 8

struct program *program_new(const char *comm)
{
	size_t bytes = strlen(comm) + 1;
	struct program *program = xcalloc(1, sizeof(*program) + bytes);

	program->cpu = NO_CPU_USE;
	program->peak = program->now = NO_FOOTPRINT;
	program->largest_rss.kb = program->largest_pss.kb = UNKNOWN;
	memcpy(program->comm, comm, bytes);
	return program;
}

void program_free(struct program *program)
{
	free(program->crash_groups);
	free(program->track.slots);
	free(program);
}

/* OOM kills all end alike, and always get a group of their own. */
static struct crash_group *find_crash_group(struct program *program,
					    const struct exit_reason *exit_reason)
{
	size_t count = program->crash_group_count;

	for (size_t i = 0; i < count; i++)
		if (exit_reason_equal(&program->crash_groups[i].exit_reason, exit_reason))
			return &program->crash_groups[i];
	if (count >= MAX_CRASH_GROUPS && exit_reason->cause != CAUSE_OOM) {
		struct crash_group *last = &program->crash_groups[MAX_CRASH_GROUPS - 1];

		last -= last->exit_reason.cause == CAUSE_OOM;
		last->assorted = true;
		return last;
	}
	program->crash_groups =
		grow_array(program->crash_groups, count, sizeof(struct crash_group));
	program->crash_groups[count] = (struct crash_group){ .exit_reason = *exit_reason };
	return &program->crash_groups[program->crash_group_count++];
}

static void add_crash(struct program *program, const struct row *row)
{
	struct crash_group *group;
	struct exit_reason exit_reason;

	program->crashes++;
	program->oom_kills += row->cause == CAUSE_OOM;
	exit_reason_from_row(&exit_reason, row);
	group = find_crash_group(program, &exit_reason);
	group->count++;
	group->pid = row->pid;
	group->time_us = row->time_us;
	group->peak_rss_kb = row->peak_rss_kb;
}

static void challenge(struct record_holder *holder, int64_t kb, int64_t pid)
{
	if (kb > holder->kb)
		*holder = (struct record_holder){ kb, pid };
}

void program_add(struct program *program, const struct row *row, const struct charge *charge)
{
	cpu_use_add(&program->cpu, charge->cpu);
	program->now_cpu_ns = add_known(program->now_cpu_ns, charge->cpu.total_ns);
	program->peak.rss = MAX(program->peak.rss, charge->peak_rss_kb);
	challenge(&program->largest_rss, charge->peak_rss_kb, row->pid);
	if (row->event == EVENT_EXIT ? charge->first : !known(row->memory.pss))
		program->unseen_rss_kb = MAX(program->unseen_rss_kb, charge->peak_rss_kb);
	if (row->event == EVENT_EXIT) {
		program->exits++;
		if (row_is_crash(row))
			add_crash(program, row);
		return;
	}
	challenge(&program->largest_pss, row->memory.pss, row->pid);
	program->now.rss = add_known(program->now.rss, row->memory.rss);
	program->now.pss = add_known(program->now.pss, row->memory.pss);
	program->now.uss = add_known(program->now.uss, rollup_uss(&row->memory));
}

void program_end_sample(struct program *program)
{
	program->peak.rss = MAX(program->peak.rss, program->now.rss);
	program->peak.pss = MAX(program->peak.pss, program->now.pss);
	program->peak.uss = MAX(program->peak.uss, program->now.uss);
	program->now = NO_FOOTPRINT;
	program->now_cpu_ns = 0;
}
