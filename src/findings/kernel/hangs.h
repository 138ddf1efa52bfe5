/* SPDX-License-Identifier: MIT */
/* Threads that stayed in uninterruptible sleep, by program and by where they waited. */
#pragma once

#include "base/hash.h"
#include "findings/identity.h"
#include "findings/threads/thread_stacks.h"

#define MAX_HANGS 1024

/* A shorter wait is no finding, though a rule may ask for less. */
#define HUNG_US (5 * US_PER_S)
#define STILL_HUNG_US (2 * US_PER_S) /* for a wait that lasts to the end of its run */

/* The longest wait of one program with one kernel stack. */
struct hang {
	struct identity identity;
	char *stack; /* a Kernel_Stack; or NULL */
	int64_t pid;
	int64_t tid;
	int64_t waited_us; /* from the first sample that saw it to the last */
	int64_t time_us;   /* of the last sample that saw it */
	bool lasts;	   /* it was still waiting when its run ended */
	bool any_lasts;	   /* any wait with this program and stack lasted to a run's end */

	struct thread_stacks threads; /* of process `pid`; or none */

	int64_t threads_sample;
	int64_t sample;	    /* the latest sample that saw this wait */
	int64_t any_sample; /* the latest that saw any wait with this program and stack */
	UT_hash_handle hh;
	char key[];
};

/* All zeroes is empty. */
struct hangs {
	struct hang *all;	/* linked by hh.next; after hangs_finish(), the longest first */
	int64_t dropped_us;	/* the longest wait beyond MAX_HANGS */
	bool any_blocked;	/* some thread was blocked, even if only in one sample */
	int64_t longest_gap_us; /* from one sample to the next */

	int64_t sample;
	int64_t sample_us; /* 0 before a run's first */
	struct buffer key;
};

void hangs_begin_sample(struct hangs *hangs, bool new_run);

/* Takes every row, less the processes that a filter rejects. */
void hangs_add(struct hangs *hangs, const struct row *row);
void hangs_finish(struct hangs *hangs);
void hangs_free(struct hangs *hangs);

static inline bool hang_is_finding(const struct hang *hang)
{
	return hang->waited_us >= (hang->lasts ? STILL_HUNG_US : HUNG_US);
}
