/* SPDX-License-Identifier: MIT */
/* The memory cells of live rows: read afresh, reused, or done without. */
#pragma once

#include "collect/read_budget.h"
#include "collect/rollup_file.h"

struct memory_policy {
	bool no_smaps;
	int64_t max_age_ns;
	int64_t budget_ppm; /* of one CPU; 0 for no limit */
	int64_t slow_ns;    /* a read that takes longer gets a warning; 0 for none */
};

struct memory_reader {
	struct memory_policy policy;
	struct rollup_budget budget;
	struct read_budget reads;
};

/* What is kept for one process. Start it with memory_state_init(). */
struct memory_state {
	struct rollup_file file;
	struct reading *last; /* only if readings may be reused */
	bool was_slow;
};

void memory_reader_init(struct memory_reader *reader, const struct memory_policy *policy,
			int64_t interval_ns);
void memory_state_init(struct memory_state *state);
void memory_state_release(struct memory_reader *reader, struct memory_state *state);

/* Fills in the row's memory and Age. Fails as rollup_file_read() does. */
int memory_read(struct memory_reader *reader, struct memory_state *state, struct process *process);
