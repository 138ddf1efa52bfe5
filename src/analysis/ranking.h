/* SPDX-License-Identifier: MIT */
/* Who used the CPU in one interval: the living one by one, and the dead by name. */
#pragma once

#include "analysis/ledger.h"
#include "base/hash.h"

enum ranking_order {
	ORDER_CPU,
	ORDER_USER,
	ORDER_SYSTEM,
	ORDER_RSS,
	ORDER_PSS,
};

struct contender {
	struct process_key key;
	UT_hash_handle hh;
	char *comm;
	struct cpu_use cpu;
	int64_t rss_kb; /* for the dead, the highest peak */
	int64_t pss_kb;
	int64_t sample; /* of its latest live row */
	int64_t exits;
	int64_t crashes;
};

struct ranking {
	struct ledger *ledger;
	struct contender *living;
	struct contender *dead;
	struct cpu_use cpu;
};

void ranking_init(struct ranking *ranking);
void ranking_free(struct ranking *ranking);

row_fn ranking_add; /* its context is the ranking */

/* Sorts both lists, and drops from the living those that were not in `sample`. */
void ranking_sort(struct ranking *ranking, enum ranking_order order, int64_t sample);

/* Begins the next interval. */
void ranking_clear(struct ranking *ranking);
