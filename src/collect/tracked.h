/* SPDX-License-Identifier: MIT */
/* What the collector remembers of each live process, from one sample to the next. */
#pragma once

#include "base/hash.h"
#include "collect/memory/memory.h"

struct tracked {
	struct process_key key;
	UT_hash_handle hh;
	int64_t listed_in;	   /* sample numbers */
	int64_t written_in;	   /* also if its row was left out */
	struct memory_reuse reuse; /* of its latest row */
	int64_t zombies;	   /* as in that row, like memory_owner */
	int64_t memory_owner;
	struct cpu_split split;
	int64_t runtime_ns;
	int64_t wait_ns;
	struct memory_state memory;
	struct kept_args *args; /* only with --cmdline or --name argv0 */
};

/* All zeroes is empty. */
struct tracked_table {
	struct tracked *all;	  /* linked by hh.next */
	struct tracked *expected; /* tried first: processes mostly come in the same order */
};

/* NULL if the process is not tracked. */
struct tracked *tracked_find(const struct tracked_table *table, const struct process_key *key);
struct tracked *tracked_find_or_add(struct tracked_table *table, const struct process_key *key);

/* Forgets the processes that were not listed in `sample`. With UNKNOWN, that is all of them. */
void tracked_forget_unlisted(struct tracked_table *table, struct memory_reader *memory,
			     int64_t sample);
