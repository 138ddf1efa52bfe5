/* SPDX-License-Identifier: MIT */
/* /proc/PID/smaps, a line at a time. The plain `maps` file is the same without the keys. */
#pragma once

#include "base/base.h"

/* kB; UNKNOWN where the kernel has no such key. Every member is an int64_t. */
struct map_sizes {
	int64_t size;
	int64_t rss;
	int64_t pss;
	int64_t shared_clean;
	int64_t shared_dirty;
	int64_t private_clean;
	int64_t private_dirty;
	int64_t anonymous;
	int64_t shared_hugetlb;
	int64_t private_hugetlb;
	int64_t swap;
};

struct smaps_entry {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	char perms[5];
	char *name; /* "" if it has none */
	struct map_sizes kb;
};

/* All zeroes is empty. */
struct smaps {
	struct smaps_entry *mappings;
	size_t count;
	size_t next_key;
};

/* Skips lines that are neither a mapping's heading nor a known key. -EINVAL for a bad value. */
int smaps_parse_line(struct smaps *smaps, const char *line);
void smaps_free(struct smaps *smaps);

/* Whether the last mapping lacks keys that the first has. */
bool smaps_is_cut_short(const struct smaps *smaps);

/* Belongs to no file on any disk: heap, stack, and regions that are nameless or only labelled. */
bool mapping_is_anonymous(const struct smaps_entry *mapping);

void map_sizes_clear(struct map_sizes *sizes);
void map_sizes_add(struct map_sizes *sum, const struct map_sizes *more);

static inline int64_t map_sizes_hugetlb(const struct map_sizes *sizes)
{
	return add_known(sizes->shared_hugetlb, sizes->private_hugetlb);
}

/* All that has been touched, whether in RAM or in swap. The kernel keeps hugetlb out of Rss. */
static inline int64_t map_sizes_used(const struct map_sizes *sizes)
{
	return add_known(add_known(sizes->rss, sizes->swap), map_sizes_hugetlb(sizes));
}
