/* SPDX-License-Identifier: MIT */
/*
 * Single processes for the page. Of a program that has too many, every second, fourth... is kept.
 */
#pragma once

#include "base/hash.h"
#include "model/row.h"

/* Each has its own room, so that a million failing greps push out no crash. */
enum run_class {
	CLASS_CRASHED,
	CLASS_FAILED,
	CLASS_ENDED,
	CLASS_RUNNING,
	RUN_CLASSES,
};

struct kept_run {
	int64_t ordinal; /* among those of its program and class, from 0 */
	int64_t pid;
	int64_t start_us;
	int64_t end_us; /* or its last row */
	int64_t cpu_ns;
	int64_t peak_rss_kb;
	const struct kept_ending *ending; /* NULL if it has none, or there was no room */
};

/* Of one program and class. The latest is always there. All zeroes is empty. */
struct run_list {
	struct kept_run *at;
	size_t count;
	int64_t seen;
	int thinnings;
};

/* An exit row with only the cells that say how and where it ended, which many runs share. */
struct kept_ending {
	UT_hash_handle hh;
	size_t index;
	char row[]; /* packed */
};

/* All zeroes is empty. */
struct plot_runs {
	struct {
		struct run_list **lists;
		size_t list_count;
		size_t runs;
	} of[RUN_CLASSES];
	struct kept_ending *endings; /* in the order of their indexes */
	size_t ending_bytes;
	int64_t without_clues; /* runs whose stack or last words there was no room for */
	bool has_last_words;
};

/* `exit` is NULL for one that was not seen to end. */
void plot_runs_add(struct plot_runs *runs, struct run_list lists[RUN_CLASSES], struct kept_run run,
		   const struct row *exit);
void plot_runs_free(struct plot_runs *runs);
