/* SPDX-License-Identifier: MIT */
/*
 * The recorder's looks at living processes. A thread of its own, started for the first, takes them
 * one at a time, so that none holds up a sample. It keeps to a budget of CPU time.
 */
#pragma once

#include "base/buffer.h"
#include "collect/leaks/trace.h"

/* In the order in which they are run. */
enum errand_kind {
	ERRAND_KEEP_FILES, /* see stacks/kept_files.h */
	ERRAND_TIMEOUT,
	ERRAND_DEADLOCKS,
	ERRAND_BLOCKED,
	ERRAND_HOT,
	ERRAND_HOT_AGAIN,
	ERRAND_LEAK, /* it takes seconds and is not in the budget, so it has a watcher of its own */
};

struct errand {
	struct errand *next;
	enum errand_kind kind;
	int64_t pid;
	uint64_t start_ns;	/* on the kernel's clock */
	int64_t tid;		/* the hot or blocked one; or UNKNOWN */
	struct pid_list asleep; /* see look_for_deadlocks() */
	struct buffer packed;	/* the cells that its rows will share */

	/* The answer */
	struct threads threads;
	struct leak_trace trace;
};

struct watcher;

/* Both stay the caller's. */
struct watcher *watcher_new(struct stack_queue *stacks, struct kept_files *kept, bool debug);

/* Returns false if its thread hangs, which may yet use `stacks` and `kept`. */
bool watcher_free(struct watcher *watcher);

/* Takes over the errand. One that waits for the same thread and purpose is replaced. */
void watcher_add(struct watcher *watcher, struct errand *errand);

/* Runs what waits, whatever the budget, and waits for that for a few seconds at most. */
void watcher_hurry(struct watcher *watcher);

/* Ends the errand under way with what it has so far, and so every later one. */
void watcher_cut_short(struct watcher *watcher);

/* The next errand that has been run, for errand_free(); or NULL. */
struct errand *watcher_take(struct watcher *watcher);
void errand_free(struct errand *errand);

/* Looks for a deadlock that have failed or were dropped; `at_end`, also those that still wait. */
int64_t watcher_missed_checks(struct watcher *watcher, bool at_end);
