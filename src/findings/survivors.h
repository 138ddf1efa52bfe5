/* SPDX-License-Identifier: MIT */
/* The processes of a wrapped command that were alive when it ended, or when its time was up. */
#pragma once

#include "findings/crashes/crash_details.h"
#include "findings/identity.h"

#define MAX_SURVIVORS 256 /* of each of the two kinds */

struct survivor {
	struct identity identity;
	struct process_key key;
	char *kernel_stack;	/* or NULL */
	struct crash_site site; /* where the signal after the timeout found it */
};

struct survivor_list {
	struct survivor *at;
	size_t count;
	int64_t dropped;
};

/* All zeroes is empty. */
struct survivors {
	struct survivor_list leftovers;
	struct survivor_list timed_out;

	/* The live rows of the latest sample. An entry is kept for the next, which mostly has it
	 * too. */
	struct survivor_list latest;
	size_t kept;
	int64_t total_ticks;
	int64_t began_us; /* of the run */
	bool is_timeout;
	size_t first_dying; /* in `timed_out`: those of this run */
};

void survivors_begin_sample(struct survivors *survivors);

/* Takes the rows of a run with a command. Those of processes only if they are wanted. */
void survivors_add(struct survivors *survivors, const struct row *row);
void survivors_end_sample(struct survivors *survivors);
void survivors_free(struct survivors *survivors);
