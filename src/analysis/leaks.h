/* SPDX-License-Identifier: MIT */
/* Which processes leak memory, and whether a recording could have shown it. */
#pragma once

#include "analysis/trend.h"
#include "model/measures.h"

#define MAX_LEAKS 256

struct leak {
	const char *comm;
	int64_t pid;
	struct growth growth;
};

/* One process under one name. All zeroes is empty. */
struct leak_history {
	struct trend *trend; /* NULL until there is a reading */
	int64_t rows;
	int64_t rows_unread;
	int64_t first_us;
	int64_t last_us;
};

/* All zeroes is empty. */
struct leaks {
	struct leak *at; /* after leaks_finish(), the fastest first */
	size_t count;
	int64_t dropped;     /* beyond MAX_LEAKS */
	bool any_judged;     /* some process was followed for long enough */
	bool any_unreadable; /* one lived that long, but too much of its memory was not read */
};

/* Takes a live row. */
void leak_history_add(struct leak_history *history, const struct row *row);

/* Judges a history that has ended, and frees it. `comm` must outlive the leaks. */
void leaks_judge(struct leaks *leaks, struct leak_history *history, const char *comm, int64_t pid);

void leaks_finish(struct leaks *leaks);
