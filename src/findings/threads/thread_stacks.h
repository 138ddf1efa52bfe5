/* SPDX-License-Identifier: MIT */
/* The stack rows of one look at a process, kept for the finding that they are part of. */
#pragma once

#include "model/row.h"

#define MAX_THREAD_STACKS 64

/* The cells of a stack row. */
struct thread_stack {
	int64_t tid;
	char name[COMM_LENGTH + 1];
	char state[2];
	int64_t threads;
	int64_t mutex_owner;
	char *stack; /* or NULL */
	char *build_ids;
};

/* All zeroes is empty. The most telling thread is first. */
struct thread_stacks {
	struct thread_stack *at;
	size_t count;
};

void thread_stacks_add(struct thread_stacks *stacks, const struct row *row);
void thread_stacks_clear(struct thread_stacks *stacks);

/* NULL if that thread has no row of its own. */
const struct thread_stack *thread_stacks_find(const struct thread_stacks *stacks, int64_t tid);
