/* SPDX-License-Identifier: MIT */
/* The stacks that may be the cause of a leak, and the evidence that it takes to name one. */
#pragma once

#include "base/base.h"

#define MAX_NAMED 10
#define LEAST_GROWTH_BYTES (64 << 10) /* in the whole look; less is noise */

struct suspect {
	char *stack;
	char *build_ids; /* or NULL */
	uint64_t key;
	bool is_runtime; /* the runtime took this memory for itself */
	bool is_mmap;

	double bytes;
	double blocks; /* or pages */
	double turnover;
	unsigned int quarters; /* see struct census_site */
};

/* Set `runtime_module` and `are_touches`, and zero the rest. */
struct suspects {
	const char *runtime_module; /* or NULL; only suspects_add() reads it */
	bool are_touches;	    /* the stacks are of page faults */
	struct suspect *at;
	size_t count;
};

/*
 * The suspect with the same functions and lines, those of libc and of the runtime aside. A page
 * fault can come anywhere in a function, so there only a line of Python tells two apart.
 */
struct suspect *suspects_add(struct suspects *suspects, const char *cell, const char *build_ids);

/* Frees those for which `keeps` is false; with NULL, all. */
void suspects_filter(struct suspects *suspects,
		     bool (*keeps)(const struct suspect *suspect, const void *context),
		     const void *context);
void suspects_free(struct suspects *suspects);
double suspects_bytes(const struct suspects *suspects);

/* What the process did as a whole. Growth is in bytes a second. */
struct circumstances {
	double counted_seconds;
	double looked_seconds;
	double slowdown; /* of the process while its blocks were counted: 1 or more */
	double growth;
	double address_growth;
	bool was_wait_short;
	bool has_own_heap; /* Java, Go or V8, whose growth no block accounts for */
};

/* Keeps those that the evidence is against, the largest first. */
void suspects_judge_blocks(struct suspects *suspects, const struct circumstances *circumstances);
void suspects_judge_touches(struct suspects *suspects);

/* The share of the growth that so many bytes account for, up to 1. */
double share_of_growth(double bytes, const struct circumstances *circumstances);
