/* SPDX-License-Identifier: MIT */
/* Deadlocks, by program and by where their threads wait. The recorder has marked the threads. */
#pragma once

#include "base/sorted.h"
#include "findings/identity.h"
#include "findings/threads/thread_stacks.h"

#define MAX_DEADLOCKS 64

/* Of one program at one place, however many of its processes got there. */
struct deadlock {
	struct identity identity;
	struct sorted processes; /* their Start_Times */
	int64_t first_us;	 /* when the first was seen to wait */

	/* The latest */
	int64_t pid;
	struct thread_stacks threads;
	int64_t time_us;
	int64_t waited_us; /* UNKNOWN if it was found only at a kill or a timeout */
	bool was_killed;

	UT_hash_handle hh;
	char key[];
};

/* All zeroes is empty. */
struct deadlocks {
	struct deadlock *all; /* linked by hh.next, in the order in which they came */
	int64_t dropped;

	/* The one whose rows are coming */
	struct thread_stacks threads;
	struct buffer first_row; /* packed */
	struct buffer key;
};

/* Takes every row, less the processes that a filter rejects. */
void deadlocks_add(struct deadlocks *deadlocks, const struct row *row);
void deadlocks_end_sample(struct deadlocks *deadlocks);
void deadlocks_free(struct deadlocks *deadlocks);
