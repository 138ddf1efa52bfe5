/* SPDX-License-Identifier: MIT */
/* What changed between two readings of smaps, though regions move, merge and split. */
#pragma once

#include "commands/maps/regions.h"

/* Either side may hold no mapping. */
struct change {
	struct region before;
	struct region after;
};

struct changes {
	struct change *at; /* the caller frees it; what grew most is first */
	size_t count;
	struct change total;
};

struct changes regions_diff(const struct smaps *before, const struct smaps *after,
			    const struct region_filter *filter);

/* The side of the change that gives its name. */
static inline const struct region *change_region(const struct change *change)
{
	return change->after.mappings ? &change->after : &change->before;
}

static inline int64_t change_used_kb(const struct change *change)
{
	return MAX(map_sizes_used(&change->after.kb), 0) -
	       MAX(map_sizes_used(&change->before.kb), 0);
}

static inline int64_t change_size_kb(const struct change *change)
{
	return MAX(change->after.kb.size, 0) - MAX(change->before.kb.size, 0);
}
