/* SPDX-License-Identifier: MIT */
/* Who holds the memory at one moment. */
#pragma once

#include "base/hash.h"
#include "model/row.h"

enum census_order {
	CENSUS_PSS,
	CENSUS_USS,
	CENSUS_RSS,
	CENSUS_VSS,
	CENSUS_SWAP,
	CENSUS_PROCESSES,
	CENSUS_NAME,
};

/* A program, or one process. Sizes are kB. */
struct holder {
	UT_hash_handle hh;
	char *comm;
	int64_t pid; /* UNKNOWN for a program */
	int64_t processes;
	int64_t vss;
	int64_t rss;
	int64_t pss;
	int64_t uss;
	int64_t swap_pss;
	int64_t hugetlb; /* private: the kernel does not divide the shared kind */
};

/* All zeroes is empty. */
struct census {
	bool per_process;
	int64_t left_out_pid; /* the observer's own */
	int64_t unreadable;
	struct holder *holders;
	struct holder total;
};

row_fn census_add; /* its context is the census */
void census_sort(struct census *census, enum census_order order);
void census_free(struct census *census);
