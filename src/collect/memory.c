// SPDX-License-Identifier: MIT
#include "collect/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"

#define LARGE_KB (64 << 10)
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
};

void memory_reader_init(struct memory_reader *reader, const struct memory_policy *policy)
{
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

	if (slow && (state->was_slow || process->row.memory.rss >= LARGE_KB)) {
		log_warning(
			"reading the memory of %s (%" PRId64
			") took %.1f ms, over a tenth of the interval, and can stall that process; --no-smaps avoids this",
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

/* Each process expires on a grid of its own, so that the refreshes do not come all at once. */
static int64_t next_expiry_us(int64_t max_age_ns, const struct process *process)
{
	int64_t period_us = MAX(max_age_ns / NS_PER_US, 1), now_us = process->row.time_us;
	uint64_t fraction = (uint64_t)process->key.pid * GOLDEN_RATIO;
	int64_t phase_us = (int64_t)((unsigned __int128)fraction * (uint64_t)period_us >> 64);

	return now_us + period_us - (now_us + phase_us) % period_us;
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
	int err;

	/* A running task's runtime is booked only at the next tick. */
	if (last && row->time_us < last->expires_us && *row->state != 'R' &&
	    memcmp(&activity, &last->activity, sizeof(activity)) == 0) {
		row->memory = last->rollup;
		row->age_us = row->time_us - last->taken_us;
		return 0;
	}
	err = read_afresh(reader, state, process);
	if (err)
		return err;
	if (!last)
		state->last = last = xcalloc(1, sizeof(*last));
	*last = (struct reading){
		.activity = activity,
		.rollup = row->memory,
		.taken_us = row->time_us,
		.expires_us = next_expiry_us(reader->policy.max_age_ns, process),
	};
	return 0;
}

int memory_read(struct memory_reader *reader, struct memory_state *state, struct process *process)
{
	if (process->kthread || reader->policy.no_smaps)
		return 0;
	return reader->policy.max_age_ns ? read_or_reuse(reader, state, process)
					 : read_afresh(reader, state, process);
}
