/* SPDX-License-Identifier: MIT */
/* A process's mappings: chosen, summed by kind, and compared with those of another time. */
#pragma once

#include "procfs/smaps.h"

/* Some mappings together. It borrows its name from them. */
struct region {
	const char *name;
	char perms[5]; /* empty if they differ */
	bool anonymous;
	uint64_t start; /* the lowest */
	int64_t mappings;
	struct map_sizes kb;
};

struct regions {
	struct region *at; /* the caller frees it */
	size_t count;
};

enum grouping {
	BY_MAPPING,
	BY_PERMS, /* and by whether they are anonymous */
	BY_FILE,
};

struct region_filter {
	int64_t min_kb;
	bool anonymous;
};

/* Those that use the most first. */
struct regions regions_group(const struct smaps *smaps, const struct region_filter *filter,
			     enum grouping grouping);
struct region regions_total(const struct regions *regions);
void regions_sort_by_size(struct regions *regions);

bool region_filter_accepts(const struct region_filter *filter, const struct mapping *mapping);
struct region region_empty(void);
void region_add(struct region *region, const struct mapping *mapping);
