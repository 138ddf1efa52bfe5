// SPDX-License-Identifier: MIT
#include "collect/memory/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/guard.h"
#include "procfs/stat.h"

#define SLOW_NS (2 * NS_PER_MS)
#define SLOW_WALK_EVERY_US (60 * US_PER_S)
#define NEAR_LIMIT_WALK_EVERY_US (10 * US_PER_S)
#define FIRST_BACK_OFF_US (2 * US_PER_S)
#define MAX_WAIT_NS (86400 * NS_PER_S)
#define LIKELY_SLOW_KB (256 << 10) /* for a process that has never been walked */
#define COUNTER_LAG_KB 64
#define TURNS 12
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15) /* spreads consecutive PIDs evenly */

/* One read of a process's smaps_rollup. */
struct walk {
	struct memory_listing listing; /* just before the walk */
	struct rollup rollup;
	struct sharer family;
	int64_t expires_us;  /* with --max-age, for a process that stays idle */
	int64_t cpu_ns;	     /* 0 if it was not timed */
	int64_t back_off_us; /* the least age at which a family change brings a new walk */
	bool slow;
	bool first;
	bool after_family_change;
};

enum decision {
	WALK,
	WALK_FOR_FAMILY, /* a fork or an exit has changed the process's share of its pages */
	REUSE,		 /* as the user has asked, with --max-age or --read-budget */
	SPARE,		 /* a walk would stall the process, or risk a second OOM kill */
};

void memory_reader_init(struct memory_reader *reader, const struct memory_policy *policy,
			int64_t interval_ns)
{
	reader->reads = (struct read_budget){ .interval_ns = interval_ns };
	reader->policy = *policy;
	reader->headroom = headroom_new(policy->single_look);
	file_budget_init(&reader->budget);
}

void memory_reader_free(struct memory_reader *reader)
{
	free(reader->reads.costs_ns);
	headroom_free(reader->headroom);
	free(reader->sharers.at);
}

void memory_begin_sample(struct memory_reader *reader)
{
	headroom_begin_sample(reader->headroom);
}

/* The fraction of a CPU that a read of this cost takes, if it is made at every sample. */
static double cpu_fraction(const struct read_budget *budget, int64_t cost_ns)
{
	return (double)cost_ns / (double)MAX(budget->interval_ns, 1);
}

/* Counts a wanted read against --read-budget. Returns the least time between two such reads. */
static int64_t request_read(struct read_budget *budget, int64_t cost_ns)
{
	budget->costs_ns = grow_array(budget->costs_ns, budget->count, sizeof(cost_ns));
	budget->costs_ns[budget->count++] = cost_ns;
	if (!budget->per_process || cpu_fraction(budget, cost_ns) <= budget->per_process)
		return 0;
	return (int64_t)MIN((double)cost_ns / budget->per_process, (double)MAX_WAIT_NS);
}

static int cheapest_first(const void *a, const void *b)
{
	return descending(*(const int64_t *)b, *(const int64_t *)a);
}

/* Sets each process's share of --read-budget for the next sample. */
void memory_end_sample(struct memory_reader *reader)
{
	struct read_budget *budget = &reader->reads;
	double left = (double)reader->policy.budget_ppm / 1e6;

	budget->per_process = 0;
	if (budget->count)
		qsort(budget->costs_ns, budget->count, sizeof(int64_t), cheapest_first);
	for (size_t i = 0; i < budget->count && !budget->per_process; i++) {
		double share = left / (double)(budget->count - i);

		if (cpu_fraction(budget, budget->costs_ns[i]) > share)
			budget->per_process = share;
		left -= cpu_fraction(budget, budget->costs_ns[i]);
	}
	budget->count = 0;
}

void memory_state_init(struct memory_state *state)
{
	*state = (struct memory_state){ .file.fd = -1, .own_mark_kb = INT64_MAX };
}

static void forget_walk(struct memory_state *state)
{
	free(state->last);
	state->last = NULL;
}

void memory_state_release(struct memory_reader *reader, struct memory_state *state)
{
	rollup_file_close(&state->file, &reader->budget);
	forget_walk(state);
}

/* With swap a cgroup's use can stand still at its limit while a process goes on growing. */
static void note_growth(struct memory_state *state)
{
	const struct page_counts *counts = &state->now.counts;
	int64_t own_kb =
		MAX(add_known(add_known(counts->anonymous, counts->shmem), counts->swap), 0);

	if (own_kb - state->own_mark_kb > LEAST_RISE_KB)
		state->grew_us = state->now.time_us;
	else if (own_kb > state->own_mark_kb)
		return;
	state->own_mark_kb = own_kb;
}

void memory_note(struct memory_state *state, const struct process *process)
{
	const struct row *row = &process->row;

	if (process->mm_id != state->now.space.mm_id || process->env_end != state->now.env_end)
		forget_walk(state);
	state->now = (struct memory_listing){
		.space = { process->key.pid, process->reader_tid, process->mm_id },
		.env_end = process->env_end,
		.time_us = row->time_us,
		.runtime_ns = process->cputime.runtime_ns,
		.vss_kb = row->vss_kb,
		.counts = { row->memory.rss, row->memory.anonymous, process->shmem_kb,
			    row->memory.swap },
		.running = *row->state == 'R',
		.borrowed = known(row->memory_owner),
	};
	strncat(state->now.comm, row->comm, COMM_LENGTH);
	note_growth(state);
}

static bool have_counters_changed(const struct memory_state *state)
{
	return memcmp(&state->now.counts, &state->last->listing.counts, sizeof(struct page_counts));
}

/* If so, only other processes can have changed its PSS. A running task's CPU time lags. */
static bool has_been_idle(const struct memory_state *state)
{
	const struct memory_listing *now = &state->now, *then = &state->last->listing;

	return !now->running && now->runtime_ns == then->runtime_ns &&
	       now->vss_kb == then->vss_kb && !have_counters_changed(state);
}

static int64_t age_us(const struct memory_state *state)
{
	return state->now.time_us - state->last->listing.time_us;
}

static bool has_lost_half(const struct memory_state *state)
{
	return state->now.counts.rss < state->last->listing.counts.rss / 2;
}

/* The cost of a walk now: that of the last walk, scaled by the change in RSS. */
static double expected_ns(const struct memory_state *state)
{
	const struct walk *last = state->last;

	return (double)last->cpu_ns * (double)state->now.counts.rss /
	       (double)MAX(last->listing.counts.rss, 1);
}

static bool is_slow(const struct memory_state *state)
{
	return state->last->slow &&
	       !(has_lost_half(state) && expected_ns(state) < (double)SLOW_NS / 4);
}

static int64_t slow_walk_every_us(const struct memory_policy *policy)
{
	return known(policy->max_age_ns) ? policy->max_age_ns / NS_PER_US : SLOW_WALK_EVERY_US;
}

static bool follows_family(const struct memory_reader *reader, const struct memory_state *state,
			   const struct walk *walk)
{
	return state->now.counts.rss >= LARGE_PROCESS_KB &&
	       (walk->slow || reader->policy.budget_ppm);
}

bool memory_has_family_changed(const struct memory_reader *reader, const struct memory_state *state)
{
	const struct walk *last = state->last;
	const struct sharer now = sharers_sum(&reader->sharers, state->now.env_end);
	int64_t threshold_kb = last->rollup.pss / 50, copied_kb;

	if (now.count != last->family.count || now.pid != last->family.pid)
		return true;
	if (growth_of(last->rollup.pss_anon, last->rollup.anonymous) <= threshold_kb)
		return false;
	/* A child that has left the listing takes a while to let go of its pages. */
	if (now.count == 1)
		return last->after_family_change;
	/* A write to a shared page is a fault that adds nothing to anyone's RSS. */
	copied_kb = (now.minor_faults - last->family.minor_faults) * (getpagesize() / 1024) -
		    (now.rss_kb - last->family.rss_kb);
	return copied_kb > threshold_kb;
}

/*
 * A fraction of `period_us` that differs from one PID to the next. There are only TURNS of them,
 * since a walk takes half as long if others have just warmed the caches.
 */
static int64_t phase_of(const struct memory_state *state, int64_t period_us)
{
	uint64_t fraction = (uint64_t)state->now.space.pid * GOLDEN_RATIO;

	return period_us / TURNS * (int64_t)((unsigned __int128)fraction * TURNS >> 64);
}

/* Each process expires on a grid of its own, so that the walks do not come all at once. */
static int64_t next_expiry_us(const struct memory_policy *policy, const struct memory_state *state)
{
	int64_t period_us = policy->max_age_ns / NS_PER_US, now_us = state->now.time_us;

	if (period_us <= 0)
		return 0;
	return now_us + period_us - (now_us + phase_of(state, period_us)) % period_us;
}

static bool is_over_budget(struct memory_reader *reader, const struct memory_state *state)
{
	int64_t wait_us;

	if (!reader->policy.budget_ppm || has_lost_half(state))
		return false;
	wait_us = request_read(&reader->reads, state->last->cpu_ns) / NS_PER_US;
	/* The first sample read every process at once. Spread the second reads out. */
	if (state->last->first)
		wait_us += phase_of(state, wait_us);
	return age_us(state) < wait_us;
}

static enum decision decide_by_cost(struct memory_reader *reader, const struct memory_state *state)
{
	const struct walk *last = state->last;

	/* A vfork child is in its parent's memory, so a walk of it holds up the parent. */
	if (!last)
		return state->now.borrowed && state->now.counts.rss >= LIKELY_SLOW_KB &&
				       reader->policy.max_age_ns
			       ? SPARE
			       : WALK;
	if (follows_family(reader, state, last) && age_us(state) >= last->back_off_us &&
	    memory_has_family_changed(reader, state))
		return WALK_FOR_FAMILY;
	if (is_slow(state) && age_us(state) < slow_walk_every_us(&reader->policy))
		return SPARE;
	if (state->now.time_us < last->expires_us && has_been_idle(state))
		return REUSE;
	return is_over_budget(reader, state) ? REUSE : WALK;
}

static enum nearness nearness_of(struct memory_reader *reader, const struct memory_state *state)
{
	const struct memory_listing *now = &state->now;
	enum nearness nearness;

	if (now->counts.rss < LARGE_PROCESS_KB)
		return LIMIT_FAR;
	nearness = headroom_of(reader->headroom, now->space.pid, now->space.tid, now->counts.rss);
	return nearness && now->time_us - state->grew_us < STEADY_NS / NS_PER_US ? LIMIT_CLOSING_IN
										 : nearness;
}

static enum decision decide(struct memory_reader *reader, const struct memory_state *state)
{
	int64_t every_us = MIN(slow_walk_every_us(&reader->policy), NEAR_LIMIT_WALK_EVERY_US);
	enum decision decision = decide_by_cost(reader, state);
	enum nearness nearness = decision >= REUSE ? LIMIT_FAR : nearness_of(reader, state);

	if (nearness == LIMIT_NEAR && state->last && age_us(state) < every_us)
		return SPARE;
	return nearness == LIMIT_CLOSING_IN ? SPARE : decision;
}

static void estimate(const struct memory_state *state, struct row *row)
{
	const struct walk *last = state->last;

	if (last)
		row->age_us = age_us(state);
	if (last && !have_counters_changed(state)) {
		row->memory = last->rollup;
		return;
	}
	row->stale = true;
	row->memory = last ? estimate_from_walk(&last->rollup, last->listing.counts.shmem,
						&state->now.counts)
			   : estimate_unwalked(&state->now.counts);
}

/*
 * The walk comes after the listing, and must not give the old name a new program's pages. Returns
 * -EAGAIN if the process has called exec since, or -ESRCH if it is gone and so may have.
 */
static int check_for_exec(const struct memory_listing *listing, int64_t walked_rss_kb)
{
	struct process_stat stat;
	char text[1024];

	if (!known(listing->counts.rss) ||
	    imaxabs(walked_rss_kb - listing->counts.rss) <= COUNTER_LAG_KB)
		return 0;
	if (guard_read_stat(listing->space.pid, text, sizeof(text)) == -ETIMEDOUT)
		return -ETIMEDOUT;
	if (stat_parse_process(text, &stat))
		return -ESRCH;
	if (stat.forked_only)
		return 0;
	if (stat.env_end != listing->env_end && !stat.exiting)
		return -EAGAIN;
	return strncmp(stat.comm, listing->comm, COMM_LENGTH) != 0 ? -EAGAIN : 0;
}

/* Doubles the back-off while walks only confirm the estimate, as in a server that keeps forking. */
static int64_t next_back_off_us(const struct memory_reader *reader,
				const struct memory_state *state, const struct rollup *walked)
{
	struct row row;

	estimate(state, &row);
	if (!memory_has_family_changed(reader, state) ||
	    imaxabs(row.memory.pss - walked->pss) > walked->pss / 100)
		return 0;
	return MIN(MAX(2 * state->last->back_off_us, FIRST_BACK_OFF_US), SLOW_WALK_EVERY_US);
}

static void keep_walk(struct memory_reader *reader, struct memory_state *state, struct walk walk)
{
	walk.listing = state->now;
	walk.expires_us = next_expiry_us(&reader->policy, state);
	walk.first = !state->last;
	if (follows_family(reader, state, &walk)) {
		walk.family = sharers_sum(&reader->sharers, state->now.env_end);
		if (state->last && state->last->family.count)
			walk.back_off_us = next_back_off_us(reader, state, &walk.rollup);
	}
	if (!state->last) {
		state->last = xcalloc(1, sizeof(walk));
		if (reader->policy.budget_ppm)
			request_read(&reader->reads, walk.cpu_ns);
	}
	*state->last = walk;
}

/*
 * What stalls the process is the wall time for which a walk holds its mmap lock. But any walk takes
 * long if the recorder is preempted or waits for that lock, so a slow walk must also have used half
 * of SLOW_NS in CPU time. Reading the CPU clock is a system call, so a small process is timed only
 * after a long walk.
 */
static int walk_now(struct memory_reader *reader, struct memory_state *state, struct walk *walk)
{
	bool timed = state->now.counts.rss >= LARGE_PROCESS_KB || state->was_slow ||
		     reader->policy.budget_ppm;
	int64_t cpu_ns = timed ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0, started_ns = boot_ns();
	int err = rollup_file_read(&state->file, &reader->budget, &state->now.space, &walk->rollup);

	if (err)
		return err;
	state->was_slow = boot_ns() - started_ns > SLOW_NS;
	walk->cpu_ns = timed ? clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns : 0;
	walk->slow = state->was_slow && walk->cpu_ns > SLOW_NS / 2;
	err = check_for_exec(&state->now, walk->rollup.rss);
	if (err)
		return err;
	if (timed || reader->policy.max_age_ns > 0)
		keep_walk(reader, state, *walk);
	else
		forget_walk(state);
	return 0;
}

/* Only a process that has grown is worth a look at its cgroup. */
int64_t memory_limit_kb(struct memory_reader *reader, struct memory_state *state)
{
	const struct memory_listing *now = &state->now;
	int64_t kb = add_known(now->counts.anonymous, now->counts.shmem);

	if (!known(now->counts.anonymous) ||
	    (state->high_kb && kb < state->high_kb + LEAST_RISE_KB))
		return state->limit_kb ?: UNKNOWN;
	if (state->high_kb) {
		int64_t room_kb =
			headroom_cgroup_kb(reader->headroom, now->space.pid, now->space.tid);

		state->limit_kb = known(room_kb) ? now->counts.anonymous + room_kb : 0;
	}
	state->high_kb = MAX(kb, 1);
	return state->limit_kb ?: UNKNOWN;
}

int memory_read(struct memory_reader *reader, struct memory_state *state, struct row *row)
{
	enum decision decision;

	/* The OOM killer has begun to take its pages, and its exit row will follow. */
	if (!known(state->now.counts.rss))
		return -ESRCH;
	decision = decide(reader, state);
	if (decision < REUSE) {
		struct walk walk = { .after_family_change = decision == WALK_FOR_FAMILY };
		int err = walk_now(reader, state, &walk);

		if (!err) {
			row->memory = walk.rollup;
			row->age_us = 0;
		}
		if (err != -EAGAIN && err != -ETIMEDOUT)
			return err;
		decision = err == -ETIMEDOUT ? SPARE : REUSE;
	}
	estimate(state, row);
	row->derived.spared = decision == SPARE;
	return 0;
}

struct memory_reuse memory_reuse(const struct memory_reader *reader,
				 const struct memory_state *state)
{
	if (!state->last || !has_been_idle(state))
		return (struct memory_reuse){ 0 };
	return (struct memory_reuse){ state->last->expires_us,
				      follows_family(reader, state, state->last) };
}

enum snapshot_walks memory_allow_snapshot(struct memory_reader *reader, struct memory_state *state)
{
	int64_t every_us = slow_walk_every_us(&reader->policy);
	bool slow = state->last && state->last->cpu_ns
			    ? is_slow(state) || expected_ns(state) > (double)SLOW_NS
			    : state->now.counts.rss >= LIKELY_SLOW_KB;
	enum nearness nearness = nearness_of(reader, state);

	if (nearness == LIMIT_CLOSING_IN)
		return SNAPSHOT_LATER;
	if ((!slow && !nearness) || !every_us)
		return SNAPSHOT_WHOLE;
	if (state->now.time_us - state->snapshot_us < every_us)
		return SNAPSHOT_LATER;
	state->snapshot_us = state->now.time_us;
	return SNAPSHOT_ONE_WALK;
}
