/* SPDX-License-Identifier: MIT */
/* Who used what in one interval: the living, and those that ended. */
#pragma once

#include "analysis/feed.h"
#include "analysis/groupings.h"

/* A list in order. Its lines are the first `shown` groups. */
struct top_list {
	struct group **at;
	size_t count;
	size_t shown;
};

struct top {
	struct source *source;
	enum measure_id order;
	const struct grouping *grouping; /* if NULL, the living one by one and the others by Comm */
	struct group_table living;
	struct group_table ended;
	int64_t began_us;
	bool interval_over;

	/* Until the next sample. A run's first sample completes none: it is the starting point. */
	bool complete;
	int64_t elapsed_us;
	int64_t cpu_ns;
	struct top_list living_list;
	struct top_list ended_list;
};

void top_attach(struct top *top, struct feed *feed, enum measure_id order,
		const struct grouping *grouping);
void top_free(struct top *top);

/*
 * Cuts the lists of a complete interval to so many lines. PSS is costly to read, so the source is
 * asked for it here, and only for those. Groups need a source whose rows have it.
 */
void top_choose_lines(struct top *top, size_t living, size_t ended);

/* A counter's growth in the interval. A gauge's level; or for those that ended, its peak. */
int64_t top_value(const struct group *group, enum measure_id id);
