// SPDX-License-Identifier: MIT
#include "collect/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"

#define LARGE_KB (64 << 10)
#define HUGE_KB (512 << 10)
#define COSTLY_NS (10 * NS_PER_MS)		  /* for a huge process, whatever the interval */
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15) /* spreads consecutive PIDs evenly */

/* If none of this has changed, only other processes can have changed the reading. */
struct activity {
	uint64_t mm_id;
	int64_t runtime_ns;
	int64_t vss_kb;
	int64_t rss_kb;
	int64_t anonymous_kb;
	int64_t swap_kb;
};

struct reading {
	struct activity activity;
	struct rollup rollup;
	int64_t taken_us;
	int64_t expires_us;
	int64_t cost_ns; /* with a budget */
	bool is_first;
};

void memory_reader_init(struct memory_reader *reader, const struct memory_policy *policy,
			int64_t interval_ns)
{
	reader->reads = (struct read_budget){ .share = (double)policy->budget_ppm / 1e6,
					      .interval_ns = interval_ns };
	reader->policy = *policy;
	rollup_budget_init(&reader->budget);
}

void memory_state_init(struct memory_state *state)
{
	*state = (struct memory_state){ .file.fd = -1 };
}

void memory_state_release(struct memory_reader *reader, struct memory_state *state)
{
	rollup_file_close(&state->file, &reader->budget);
	free(state->last);
}

/* Any one read can be slow because the recorder was preempted; that is not the process's doing. */
static void judge_speed(struct memory_reader *reader, struct memory_state *state,
			const struct process *process, int64_t took_ns)
{
	bool slow = took_ns > reader->policy.slow_ns;

	if ((slow && (state->was_slow || process->row.memory.rss >= LARGE_KB)) ||
	    (took_ns > COSTLY_NS && process->row.memory.rss >= HUGE_KB)) {
		log_warning(
			"reading the memory of %s (%" PRId64
			") took %.1f ms, and can stall that process; --read-budget 1 reads it less often, and --no-smaps never",
			process->row.comm, process->key.pid, (double)took_ns / NS_PER_MS);
		reader->policy.slow_ns = 0;
	}
	state->was_slow = slow;
}

static int read_afresh(struct memory_reader *reader, struct memory_state *state,
		       struct process *process)
{
	int64_t started_ns = boot_ns();
	int err = rollup_file_read(&state->file, &reader->budget, process, &process->row.memory);

	if (err)
		return err;
	process->row.age_us = 0;
	if (reader->policy.slow_ns)
		judge_speed(reader, state, process, boot_ns() - started_ns);
	return 0;
}

/* A part of that time which differs from one PID to the next. */
static int64_t phase_of(const struct process *process, int64_t period_us)
{
	uint64_t fraction = (uint64_t)process->key.pid * GOLDEN_RATIO;

	return (int64_t)((unsigned __int128)fraction * (uint64_t)period_us >> 64);
}

/* Each process expires on a grid of its own, so that the refreshes do not come all at once. */
static int64_t next_expiry_us(int64_t max_age_ns, const struct process *process)
{
	int64_t period_us = MAX(max_age_ns / NS_PER_US, 1), now_us = process->row.time_us;

	return now_us + period_us - (now_us + phase_of(process, period_us)) % period_us;
}

static bool is_over_budget(struct memory_reader *reader, const struct reading *last,
			   const struct process *process)
{
	const struct row *row = &process->row;
	int64_t wait_us;

	/* After an exec, or once most of its memory is gone, the old figures are of no use. */
	if (!reader->policy.budget_ppm || process->mm_id != last->activity.mm_id ||
	    row->memory.rss < last->activity.rss_kb / 2)
		return false;
	wait_us = read_budget_wait_ns(&reader->reads, last->cost_ns) / NS_PER_US;
	/* The first sample has read them all at once. This spreads them out. */
	if (last->is_first)
		wait_us += phase_of(process, wait_us);
	return row->time_us - last->taken_us < wait_us;
}

/* What the kernel's counters have is fresh in any case. */
static void reuse(const struct reading *last, const struct activity *now, struct row *row)
{
	row->memory = last->rollup;
	row->age_us = row->time_us - last->taken_us;
	if (now->rss_kb == last->activity.rss_kb &&
	    now->anonymous_kb == last->activity.anonymous_kb &&
	    now->swap_kb == last->activity.swap_kb)
		return;
	row->stale = true;
	row->memory.rss = now->rss_kb;
	row->memory.anonymous = now->anonymous_kb;
	row->memory.swap = now->swap_kb;
}

static int read_or_reuse(struct memory_reader *reader, struct memory_state *state,
			 struct process *process)
{
	struct row *row = &process->row;
	const struct activity activity = {
		process->mm_id,	 process->cputime.runtime_ns, row->vss_kb,
		row->memory.rss, row->memory.anonymous,	      row->memory.swap,
	};
	struct reading *last = state->last;
	bool timed = reader->policy.budget_ppm;
	int64_t cost_ns;
	int err;

	/* A running task's runtime is booked only at the next tick. */
	if (last && ((row->time_us < last->expires_us && *row->state != 'R' &&
		      memcmp(&activity, &last->activity, sizeof(activity)) == 0) ||
		     is_over_budget(reader, last, process))) {
		reuse(last, &activity, row);
		return 0;
	}
	cost_ns = timed ? -clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
	err = read_afresh(reader, state, process);
	if (err)
		return err;
	cost_ns += timed ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
	if (!last && timed)
		read_budget_wait_ns(&reader->reads, cost_ns);
	if (!last)
		state->last = xcalloc(1, sizeof(*last));
	*state->last = (struct reading){
		.activity = activity,
		.rollup = row->memory,
		.taken_us = row->time_us,
		.expires_us = reader->policy.max_age_ns
				      ? next_expiry_us(reader->policy.max_age_ns, process)
				      : 0,
		.cost_ns = cost_ns,
		.is_first = !last,
	};
	return 0;
}

int memory_read(struct memory_reader *reader, struct memory_state *state, struct process *process)
{
	if (process->kthread || reader->policy.no_smaps)
		return 0;
	return reader->policy.max_age_ns || reader->policy.budget_ppm
		       ? read_or_reuse(reader, state, process)
		       : read_afresh(reader, state, process);
}
