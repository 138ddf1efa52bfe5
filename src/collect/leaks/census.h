/* SPDX-License-Identifier: MIT */
/*
 * The blocks that stayed, by call site, and how many of them are only turnover. A cache's newest
 * entries stay too, but a cache also frees: its own entries late, or entries from before the count.
 */
#pragma once

#include "base/hash.h"
#include "leak_record.h"

#define QUARTERS 4

struct census_site {
	struct call_site key;
	UT_hash_handle hh;
	uint32_t freed[CLASSES];
	int64_t blocks;
	int64_t bytes;
	unsigned int
		quarters; /* a bit for each quarter of the counted time in which one was taken */
	int64_t reread;	  /* of its blocks, to see if they are still in use */
	int64_t changed;
	double turnover; /* how many of `blocks` will be freed, as far as can be told */
};

/* The caller sets all but `sites`, which begins as NULL. */
struct census {
	int64_t began_ns;
	int64_t counted_until_ns;
	int64_t watched_until_ns;
	struct old_frees old_frees;
	struct census_site *sites;
};

/* Blocks that were taken later had too little time to be freed. */
int64_t census_judged_until_ns(const struct census *census);

void census_add_site(struct census *census, const struct call_site *key,
		     const struct site_counts *counts);

/* After the sites. Returns the block's site; or NULL if it is too young to count. */
struct census_site *census_add_block(struct census *census, const struct block *block);

/* After the blocks. */
void census_find_turnover(struct census *census);

/* NULL if there is none. */
struct census_site *census_find(const struct census *census, const struct call_site *key);
void census_free(struct census *census);
