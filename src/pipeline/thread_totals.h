/* SPDX-License-Identifier: MIT */
/* What each busy thread has used, from its thread rows. */
#pragma once

#include "base/hash.h"
#include "model/row.h"

#define MAX_THREAD_TOTALS 4096 /* then the less busy half is forgotten */

struct thread_total {
	struct thread_key key;
	UT_hash_handle hh;
	int64_t pid;
	char *program;
	char *name;
	int64_t cpu_ns;
	int64_t wait_ns;
};

/* All zeroes is empty. */
struct thread_totals {
	struct thread_total
		*all; /* linked by hh.next; after thread_totals_sort(), the busiest first */
	int64_t forgotten;
};

void thread_totals_add(struct thread_totals *totals, const struct row *row);
void thread_totals_sort(struct thread_totals *totals);
void thread_totals_free(struct thread_totals *totals);
