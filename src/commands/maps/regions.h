/* SPDX-License-Identifier: MIT */
/* A process's mappings, filtered and summed by permissions or file. */
#pragma once

#include "procfs/smaps.h"

/* The sum of some mappings. `name` is borrowed from the first. */
struct region {
	const char *name;
	char perms[5]; /* empty if not the same for all the mappings */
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

/* The region that uses the most memory is first. */
struct regions regions_group(const struct smaps *smaps, const struct region_filter *filter,
			     enum grouping grouping);
struct region regions_total(const struct regions *regions);
void regions_sort_by_size(struct regions *regions);

struct region region_empty(void);
void region_add(struct region *region, const struct smaps_entry *mapping);
