/* SPDX-License-Identifier: MIT */
/* One look at a living process: from its threads to their stacks and deadlocks. */
#pragma once

#include "collect/threads/probe.h"
#include "model/filter.h"
#include "stacks/queue.h"

#define LOOK_NS (300 * NS_PER_MS) /* for which running threads are sampled */

struct looker {
	struct probe *probe;
	struct stack_queue *stacks;
	int cancel_fd;	   /* once this is readable, a look ends early; or -1 */
	int64_t naming_ns; /* the CPU time that other threads have spent on its stacks */
};

/* Each fills `threads`, which must be empty, and sorts them. The caller frees them, even on error.
 */

/* Every thread, and its CPU time over *for_ns, which becomes the time that really passed. */
int look_at_all(struct looker *looker, int64_t pid, int64_t *for_ns, struct threads *threads);

/* As look_at_all(), but in a hurry: of very many threads, only those that may tell most. */
int look_at_telling(struct looker *looker, int64_t pid, struct threads *threads);

/* One thread that is running; or none if it has stopped. */
int look_at_running(struct looker *looker, int64_t tid, struct threads *threads);

/*
 * The threads that are deadlocked. Some programs let one thread unlock what another has locked. So
 * a wait for one's own mutex, or for a dead thread's, counts only for the TIDs in `long_asleep`.
 * -EAGAIN if there may be a deadlock, but its stacks could not be taken.
 */
int look_for_deadlocks(struct looker *looker, int64_t pid, const struct pid_list *long_asleep,
		       struct threads *threads);
