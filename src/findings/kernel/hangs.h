/* SPDX-License-Identifier: MIT */
/* Threads that stayed in uninterruptible sleep, by program and by where they waited. */
#pragma once

#include "base/hash.h"
#include "findings/identity.h"

#define MAX_HANGS 1024

/* A shorter wait is no finding, though a rule may ask for less. */
#define HUNG_US (5 * US_PER_S)
#define STILL_HUNG_US (2 * US_PER_S) /* for one that lasts to the end of its run */

/* The longest of its kind. */
struct hang {
	struct identity identity;
	char *stack; /* a Kernel_Stack; or NULL */
	int64_t pid;
	int64_t tid;
	int64_t waited_us; /* from the first sample that saw it to the last */
	int64_t time_us;   /* of that last one */
	bool lasts;	   /* it was still waiting when its run ended */
	bool any_lasts;	   /* or another of its kind was */

	int64_t sample;	    /* the latest that saw it */
	int64_t any_sample; /* or any of its kind */
	UT_hash_handle hh;
	char key[];
};

/* All zeroes is empty. */
struct hangs {
	struct hang *all;	/* linked by hh.next; after hangs_finish(), the longest first */
	int64_t dropped_us;	/* the longest of those beyond MAX_HANGS */
	bool any_blocked;	/* even if only one sample saw it */
	int64_t longest_gap_us; /* from one sample to the next */

	int64_t sample;
	int64_t sample_us; /* 0 before a run's first */
	struct buffer key;
};

void hangs_begin_sample(struct hangs *hangs, bool new_run);

/* Takes every row but those of processes that are not wanted. */
void hangs_add(struct hangs *hangs, const struct row *row);
void hangs_finish(struct hangs *hangs);
void hangs_free(struct hangs *hangs);

static inline bool hang_is_finding(const struct hang *hang)
{
	return hang->waited_us >= (hang->lasts ? STILL_HUNG_US : HUNG_US);
}
