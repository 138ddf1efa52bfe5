/* SPDX-License-Identifier: MIT */
/*
 * When to walk a process's page tables, which is what reading smaps_rollup does. A walk holds the
 * process's mmap lock, so a process that is slow to walk is walked seldom, and one that is closing
 * in on a memory limit not at all. Its cells are then estimated from the kernel's counters. See
 * docs/memory.md.
 */
#pragma once

#include "base/base.h"
#include "collect/memory/estimate.h"
#include "collect/memory/headroom.h"
#include "collect/memory/rollup_file.h"
#include "model/snapshot_permit.h"

/*
 * Shares out --read-budget. Every process gets an equal share of a CPU for its reads, and what the
 * cheap ones do not use goes to the others. A process that needs more is read less often.
 */
struct read_budget {
	int64_t interval_ns;
	double per_process; /* of one CPU; 0 if every process can be read at every sample */
	int64_t *costs_ns;  /* of the reads that this sample has asked for */
	size_t count;
};

struct memory_reader {
	struct memory_policy policy;
	struct file_budget budget;
	struct read_budget reads;
	struct headroom *headroom;
	struct sharers sharers; /* the back end fills it at each listing */
};

/* What a listing says of a process's memory. */
struct memory_listing {
	struct address_space space;
	int64_t env_end;
	int64_t time_us;
	int64_t runtime_ns;
	int64_t vss_kb;
	struct page_counts counts;
	char comm[COMM_BYTES];
	bool running;
	bool borrowed; /* the address space is another process's */
};

/* What is kept for one process. Start it with memory_state_init(). */
struct memory_state {
	struct rollup_file file;
	struct memory_listing now;
	struct walk *last;   /* the latest walk, if it may be reused */
	int64_t own_mark_kb; /* the baseline for growth in anonymous, shared and swap */
	int64_t grew_us;
	int64_t snapshot_us; /* when the latest rate-limited snapshot was allowed */
	int64_t limit_kb;    /* for Anonymous_Limit; or 0 */
	int64_t high_kb; /* anonymous and shared, when that was read; 0 before the first listing */
	bool was_slow;
};

void memory_reader_init(struct memory_reader *reader, const struct memory_policy *policy,
			int64_t interval_ns);
void memory_reader_free(struct memory_reader *reader);
void memory_begin_sample(struct memory_reader *reader);
void memory_end_sample(struct memory_reader *reader);

void memory_state_init(struct memory_state *state);
void memory_state_release(struct memory_reader *reader, struct memory_state *state);

/* At each listing, before memory_read() and memory_allow_snapshot(). */
void memory_note(struct memory_state *state, const struct process *process);

/*
 * Under guard_run(). Fills in the row's memory, Age and Stale. Returns -ESRCH if the process has
 * gone, and another error if it may not be read.
 */
int memory_read(struct memory_reader *reader, struct memory_state *state, struct row *row);

/* For how long a row's memory cells hold while its process sleeps. */
struct memory_reuse {
	int64_t until_us;    /* 0 if they do not */
	bool follows_family; /* they hold only until memory_has_family_changed() */
};

/* After memory_read(). */
struct memory_reuse memory_reuse(const struct memory_reader *reader,
				 const struct memory_state *state);

/* Whether its family (see sharers.h) may have changed its PSS, which its counters do not show. */
bool memory_has_family_changed(const struct memory_reader *reader,
			       const struct memory_state *state);

/* Under guard_run(). How many walks a snapshot may make now. */
enum snapshot_walks memory_allow_snapshot(struct memory_reader *reader, struct memory_state *state);

/* Under guard_run(). The row's Anonymous_Limit. */
int64_t memory_limit_kb(struct memory_reader *reader, struct memory_state *state);
