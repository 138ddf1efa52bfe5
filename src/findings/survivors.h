/* SPDX-License-Identifier: MIT */
/* The processes of a wrapped command that were alive when it ended, or when its time was up. */
#pragma once

#include "findings/crashes/crash_details.h"
#include "findings/identity.h"
#include "findings/threads/thread_stacks.h"

#define MAX_SURVIVORS 256 /* in each survivor_list */

struct survivor {
	struct identity identity;
	struct process_key key;
	char *kernel_stack;	      /* or NULL */
	struct thread_stacks threads; /* at the timeout; or none */
	struct crash_site site;	      /* the first of those stacks, or else the one at its death */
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

	/* The live rows of the latest sample. Survivors are reused, as most are in the next too. */
	struct survivor_list latest;
	size_t kept; /* initialised elements of `latest.at` */
	int64_t total_ticks;
	int64_t began_us; /* of the run */
	bool is_timeout;
	size_t first_dying; /* the index in `timed_out` of this run's first process */
};

void survivors_begin_sample(struct survivors *survivors);

/* Takes the rows of a run with a wrapped command, less the processes that a filter rejects. */
void survivors_add(struct survivors *survivors, const struct row *row);
void survivors_end_sample(struct survivors *survivors);
void survivors_free(struct survivors *survivors);
