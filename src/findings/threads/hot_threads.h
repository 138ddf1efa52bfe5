/* SPDX-License-Identifier: MIT */
/* Threads that held most of a CPU for long. That is information: a compiler is hot too. */
#pragma once

#include "findings/identity.h"
#include "findings/threads/thread_stacks.h"

#define MAX_HOT_THREADS 256 /* of more, those that were hot longest */

/* One thread, in its longest time of heat. */
struct hot_thread {
	struct thread_key key;
	UT_hash_handle hh;
	struct identity identity;
	int64_t pid;
	char name[COMM_LENGTH + 1];
	int64_t hot_us;
	int64_t cpu_ns;
	int64_t time_us;	    /* the end of `hot_us` */
	int64_t latest_us;	    /* when it was last seen hot */
	struct thread_stacks stack; /* the latest; or none */
};

/* All zeroes is empty. */
struct hot_threads {
	struct hot_thread
		*all; /* linked by hh.next; after hot_threads_finish(), the busiest first */
	int64_t dropped;
};

/* Takes every row, less the processes that a filter rejects. */
void hot_threads_add(struct hot_threads *threads, const struct row *row);
void hot_threads_finish(struct hot_threads *threads);
void hot_threads_free(struct hot_threads *threads);

/* Whether several threads of its program were busier, and stand for it. */
bool hot_thread_is_one_of_many(const struct hot_threads *threads, const struct hot_thread *thread);
