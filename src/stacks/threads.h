/* SPDX-License-Identifier: MIT */
/* A process's threads at one moment: their stacks, their deadlocks, and which of them tell most. */
#pragma once

#include "base/base.h"
#include "stack_record.h"

#define ENDED_OWNER 0 /* in Mutex_Owner: the thread that holds it has ended */

struct thread {
	struct thread_facts facts;
	char *stack; /* a Stack cell; or NULL */
	char *build_ids;
	int64_t cpu_ns;	 /* while it was looked at */
	int64_t samples; /* 0 unless `stack` is what most of so many samples share */
	int64_t samples_sharing;
	bool is_steady; /* it was at its mutex, and did not run, from one listing to the next */

	/* From threads_find_deadlocks(); UNKNOWN for none */
	int64_t owner_tid;    /* of the mutex that it waits for; or ENDED_OWNER */
	int64_t deadlock_tid; /* the lowest TID in its deadlock */
};

/* All zeroes is empty. */
struct threads {
	struct thread *at;
	size_t count;
	bool is_whole; /* no thread of the process is missing */
};

/* Returns the new thread, which has no stack yet. */
struct thread *threads_add(struct threads *threads, const struct thread_facts *facts);
struct thread *threads_find(const struct threads *threads, int64_t tid);
void threads_free(struct threads *threads);

static inline bool thread_has_stack(const struct thread *thread)
{
	return thread->stack;
}

/* Frees the threads for which `keeps` is false; with NULL, all. */
void threads_filter(struct threads *threads, bool (*keeps)(const struct thread *thread));

/* As ps shows a task's state. */
const char *state_letter(uint32_t state);

/* A wait only looks like one for a mutex. This forgets those that the stack does not confirm. */
void threads_confirm_mutexes(struct threads *threads);

/*
 * A deadlock is a ring of steady waits, or those for a mutex whose owner has ended. Returns whether
 * there is any.
 */
bool threads_find_deadlocks(struct threads *threads);

/*
 * The threads that tell most come first: deadlocked, blocked in the kernel, at a mutex, at work,
 * the main thread, the idle ones with the largest pool last, and then those that only join another.
 * Equal stacks follow each other.
 */
void threads_sort(struct threads *threads);

/* After threads_sort(): how many threads from `first` on can be shown as one. At least 1. */
size_t threads_alike(const struct threads *threads, size_t first);
