/* SPDX-License-Identifier: MIT */
/* The recorder's end of the helper process: starting it, asking it, and ending it. */
#pragma once

#include "stacks/files.h"
#include "stacks/protocol.h"

#define HELPER_PATIENCE_NS (10 * NS_PER_S) /* for one stack */

/* All calls must come from one thread, whose child the helper is. */
struct helper {
	struct file_access access;
	int cancel_fd; /* once this is readable, no answer is waited for */

	pid_t pid; /* 0 while there is none */
	int socket;
	uid_t uid; /* the user whose stacks this helper has seen */
	uid_t euid;
	int64_t cpu_ns; /* of all helpers so far, up to the latest answer */
	int64_t ended_cpu_ns;
};

/*
 * Starts a helper if there is none for that user. Returns how many of the stack's files could not
 * be opened; or -ETIMEDOUT, or another error.
 */
int helper_ask(struct helper *helper, const struct stack_record *stack, struct answer *answer);

/* Use a helper of its own for each process, and none that has seen a stack. Closes `fd`. */
int helper_find_symbols(struct helper *helper, int fd, const struct symbol_request *request,
			struct symbol_answer *answer);

void helper_stop(struct helper *helper);
