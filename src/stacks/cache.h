/* SPDX-License-Identifier: MIT */
/*
 * Recent answers, so that a crash that comes again needs neither the helper nor any file. A stack
 * is the same as an earlier one if the words that the unwinder read then point to the same code.
 */
#pragma once

#include "stacks/protocol.h"
#include "stacks/raw_stack.h"

#define CACHED_STACKS 48

struct cached_stack {
	uint64_t user;
	uint64_t top; /* a hash of the PC and the return address */
	uint64_t words;
	int64_t expires_ns;
	struct answer answer;
};

/* All zeroes is empty. */
struct stack_cache {
	struct cached_stack *at[CACHED_STACKS];
	size_t added;
};

/* NULL if there is none. */
const struct answer *stack_cache_find(const struct stack_cache *cache,
				      const struct stack_record *stack);

void stack_cache_add(struct stack_cache *cache, const struct stack_record *stack,
		     const struct answer *answer, int64_t lasts_ns);
void stack_cache_clear(struct stack_cache *cache);

/* A hash of the stack's user and its set of mapped files. */
uint64_t stack_files_hash(const struct stack_record *stack);
