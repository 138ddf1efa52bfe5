/* SPDX-License-Identifier: MIT */
/* A process's memory cells without a walk, from the counters that the kernel keeps of its pages. */
#pragma once

#include "procfs/rollup.h"

/* In kB. A shared page counts in full. */
struct page_counts {
	int64_t rss;
	int64_t anonymous;
	int64_t shmem;
	int64_t swap;
};

/* Assumes that the process shares nothing. Cells that no counter covers are UNKNOWN. */
struct rollup estimate_unwalked(const struct page_counts *now);

/*
 * The last walk, adjusted by the change in the counters since. `shmem_kb` is that counter at the
 * walk. New pages count as private, except that new shared memory is shared as much as the old was.
 * Freed pages are taken from the shared and the private in proportion.
 */
struct rollup estimate_from_walk(const struct rollup *walk, int64_t shmem_kb,
				 const struct page_counts *now);
