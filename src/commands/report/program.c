// SPDX-License-Identifier: MIT
#include "commands/report/program.h"

#include "pipeline/chains.h"

static void note_comm(struct program *program, const char *comm)
{
	if (!program->comm && !program->mixed_comms) {
		program->comm = xstrdup(comm);
	} else if (program->comm && strcmp(program->comm, comm) != 0) {
		free(program->comm);
		program->comm = NULL;
		program->mixed_comms = true;
	}
}

static void raise_peak(struct process_peak *peak, int64_t kb, int64_t pid)
{
	if (kb > peak->kb) {
		peak->kb = kb;
		peak->pid = pid;
	}
}

static void raise_bound(struct process_peak *peak, int64_t kb, int64_t rss_kb)
{
	if (kb > peak->bound_kb) {
		peak->bound_kb = kb;
		peak->bound_rss_kb = rss_kb;
	}
}

/* Only Peak_Rss sees between samples. If the row has a Memory_Owner, the owner's rows do. */
static int64_t rss_bound_kb(const struct row *row, const struct delta *delta)
{
	if (known(row->memory.rss) && (known(row->peak_rss_kb) || known(row->memory_owner)))
		return delta->peak[MEASURE_RSS];
	if (known(row->peak_rss_kb))
		return row->peak_rss_kb;
	return row_is_kernel_thread(row) || row_is_stuck_in_exit(row) ? 0 : UNBOUNDED;
}

/*
 * An exit row has no CPU time if its final stats never came and the scheduler had counted none yet.
 * The scheduler counts at every tick, so the process was short-lived, and its lifetime bounds its
 * CPU time.
 */
static int64_t cpu_bound_ns(const struct row *row)
{
	int64_t life_us = known(row->start_us) ? row->time_us - row->start_us : UNBOUNDED;

	return life_us > US_PER_TICK
		       ? UNBOUNDED
		       : MAX(life_us, 0) * NS_PER_US * MIN(MAX(row->cpus, 1), INT32_MAX);
}

static void note_error_exit(struct program *program, const struct row *row)
{
	if (!program->error_exits)
		program->error_exits = xcalloc(1, sizeof(*program->error_exits));
	program->error_exits->count++;
	program->error_exits->pid = row->pid;
	program->error_exits->exit_code = row->exit_code;
	chain_replace(&program->error_exits->chain, row->derived.chain);
}

void program_add(struct program *program, const struct row *row, const struct delta *delta,
		 int64_t shared_kb)
{
	int64_t rss_kb = rss_bound_kb(row, delta);

	raise_peak(&program->rss, delta->peak[MEASURE_RSS], row->pid);
	/* Until smaps_rollup is first read, a process's Pss is only its Rss. */
	if (row->stale <= 0 || known(row->age_us))
		raise_peak(&program->pss, delta->peak[MEASURE_PSS], row->pid);
	raise_bound(&program->rss, rss_kb, rss_kb);
	/* PSS is read only at samples. All that RSS gained since may have been private. */
	raise_bound(&program->pss, rss_kb == UNBOUNDED ? UNBOUNDED : rss_kb - shared_kb, rss_kb);
	if (!known(delta->amount[MEASURE_CPU]))
		program->unseen_cpu_ns = add_known(program->unseen_cpu_ns, cpu_bound_ns(row));
	if (row->exit_code > 0 && !row_is_crash(row))
		note_error_exit(program, row);
	note_comm(program, row->comm);
}

void program_add_earlier_peak(struct program *program, const struct row *row)
{
	raise_peak(&program->rss, row->earlier_peak_kb, row->pid);
	raise_bound(&program->pss, row->earlier_peak_kb, row->earlier_peak_kb);
}

void program_release(struct program *program)
{
	if (program->error_exits)
		chain_release(program->error_exits->chain);
	free(program->error_exits);
	free(program->comm);
}
