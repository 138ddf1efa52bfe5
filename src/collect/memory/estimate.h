/* SPDX-License-Identifier: MIT */
/* A process's memory cells without a walk, from the counters that the kernel keeps of its pages. */
#pragma once

#include "procfs/rollup.h"

/* kB. The kernel counts a page here whoever else maps it too. */
struct page_counts {
	int64_t rss;
	int64_t anonymous;
	int64_t shmem;
	int64_t swap;
};

/* As if it shared nothing. The cells that no counter tells of are UNKNOWN. */
struct rollup estimate_unwalked(const struct page_counts *now);

/*
 * The last walk, moved by what the counters have done since. `shmem_kb` is that counter at the
 * walk. New pages are taken to be private, but for more of a shared memory that it shared already.
 * Pages that have gone are taken from the shared and the private in proportion.
 */
struct rollup estimate_from_walk(const struct rollup *walk, int64_t shmem_kb,
				 const struct page_counts *now);
