/* SPDX-License-Identifier: MIT */
/* What the collector remembers of each live process, from one sample to the next. */
#pragma once

#include "base/hash.h"
#include "collect/args.h"
#include "collect/memory.h"

struct tracked {
	struct process_key key;
	UT_hash_handle hh;
	int64_t listed_in; /* sample numbers */
	int64_t written_in;
	struct cpu_split split;
	int64_t wait_ns;
	int64_t zombies; /* these two are from its latest row */
	int64_t memory_owner;
	struct memory_state memory;
	struct kept_args *args; /* only if they are wanted */
};

/* All zeroes is empty. */
struct tracked_table {
	struct tracked *all;	  /* linked by hh.next */
	struct tracked *expected; /* processes mostly come in the same order as last time */
};

/* NULL if it is not there. */
struct tracked *tracked_find(const struct tracked_table *table, const struct process_key *key);

/* Adds it if need be. */
struct tracked *tracked_get(struct tracked_table *table, const struct process_key *key);

/* After each sample. */
void tracked_forget_unlisted(struct tracked_table *table, struct memory_reader *memory,
			     int64_t sample);
void tracked_clear(struct tracked_table *table, struct memory_reader *memory);
