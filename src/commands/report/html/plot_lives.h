/* SPDX-License-Identifier: MIT */
/* Single processes for the page. Of a program with too many, every 2nd, 4th, ... is kept. */
#pragma once

#include "base/hash.h"
#include "model/row.h"

/* Each class has its own limit, so that a million failing greps push out no crash. */
enum life_class {
	CLASS_CRASHED,
	CLASS_FAILED,
	CLASS_ENDED,
	CLASS_RUNNING,
	LIFE_CLASSES,
};

struct kept_life {
	int64_t ordinal; /* among those of its program and class, from 0 */
	int64_t pid;
	int64_t start_us;
	int64_t end_us; /* or its last row */
	int64_t cpu_ns;
	int64_t peak_rss_kb;
	const struct kept_ending *ending; /* NULL if it has none, or there was no room */
};

/* The lives of one program and class, always with the latest. All zeroes is empty. */
struct life_list {
	struct kept_life *at;
	size_t count;
	int64_t seen;
	int thinnings;
};

/* An exit row with only the cells that say how and where it ended, which many lives share. */
struct kept_ending {
	UT_hash_handle hh;
	size_t index;
	char row[]; /* packed */
};

/* All zeroes is empty. */
struct plot_lives {
	struct {
		struct life_list **lists;
		size_t list_count;
		size_t lives;
	} of[LIFE_CLASSES];
	struct kept_ending *endings; /* in the order of their indexes */
	size_t ending_bytes;
	int64_t without_details; /* lives whose stack or last words did not fit */
	bool has_last_words;
};

/* `exit` is NULL for a process that was not seen to end. */
void plot_lives_add(struct plot_lives *lives, struct life_list lists[LIFE_CLASSES],
		    struct kept_life life, const struct row *exit);
void plot_lives_free(struct plot_lives *lives);
