/* SPDX-License-Identifier: MIT */
/*
 * Stacks on their way from the kernel to their rows. A thread of its own, started at the first
 * stack, opens the files and asks the helper, so that neither can hold up a sample.
 */
#pragma once

#include "stacks/files.h"
#include "stacks/threads.h"

#define STACK_WAIT_NS (5 * NS_PER_S) /* the longest that an exit row waits */

struct stack_queue;

/* The caller frees both texts. Either can be NULL. */
struct stack_cells {
	char *stack;
	char *build_ids;
	int64_t cpu_ns; /* that it took to name them */
};

struct stack_queue *stack_queue_new(struct file_access access);

/* Returns false if a thread hangs, which may yet use the queue and its `access`. */
bool stack_queue_free(struct stack_queue *queue);

/* For the stack of a dying thread, from any thread. It is dropped if too many wait already. */
void stack_queue_add(struct stack_queue *queue, const struct stack_record *stack);

/* Whether a stack of that dead process has no names yet, and is still worth waiting for. */
bool stack_queue_is_pending(struct stack_queue *queue, struct process_id process);

/* Takes the stacks of a dead process that have their names, the most telling thread first. */
struct threads stack_queue_take(struct stack_queue *queue, struct process_id process);

/* For the stack of a living thread. Waits for its names. */
struct stack_cells stack_queue_name(struct stack_queue *queue, const struct stack_record *stack);

/* After a sample: forgets stacks whose exits never came, and replaces a thread that hangs. */
void stack_queue_sweep(struct stack_queue *queue);

/* At the end of a run: waits for the stacks so far, or only for a second after a signal to end. */
void stack_queue_finish(struct stack_queue *queue);

struct stack_queue_counts {
	size_t named_bytes; /* of named stacks that wait to be taken */
	int64_t helper_failures;
	int64_t helper_cpu_ns;
};

struct stack_queue_counts stack_queue_counts(struct stack_queue *queue);
