/* SPDX-License-Identifier: MIT */
/* Which processes leak memory, and whether a recording could have shown it. */
#pragma once

#include "analysis/identity.h"
#include "analysis/trend.h"
#include "base/sorted.h"

#define MAX_LEAKS 256

/* Growth for less than this may be a program's warm-up, or a compiler's work. */
#define WARM_UP_US (600 * US_PER_S)

struct leak {
	struct identity identity;
	int64_t pid;
	struct growth growth;
	bool may_be_warm_up;

	/* A program that is restarted may leak in each run. The above is of the fastest. */
	int64_t runs;
	int64_t first_us;
	int64_t last_us;
};

/* All zeroes is empty. */
struct leaks {
	struct sorted followed; /* the live processes, by PID */

	/* Complete after leaks_finish() */
	struct leak *at; /* the fastest first */
	size_t count;
	int64_t dropped;     /* beyond MAX_LEAKS */
	bool any_judged;     /* some process was followed for long enough */
	bool any_unreadable; /* one lived that long, but too much of its memory was not read */
};

/* Takes process rows. One that is not `wanted` ends the history of its process, as an exec does. */
void leaks_add(struct leaks *leaks, const struct row *row, bool wanted);
void leaks_end_sample(struct leaks *leaks, int64_t now_us);

/* Judges every process that is left: the run is over. */
void leaks_finish(struct leaks *leaks);
void leaks_free(struct leaks *leaks);
