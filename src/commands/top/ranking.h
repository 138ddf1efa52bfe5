/* SPDX-License-Identifier: MIT */
/* The three lists of one interval: live processes, those that ended, and those that ended badly. */
#pragma once

#include "commands/top/intervals.h"
#include "model/filter.h"
#include "pipeline/groupings.h"

#define MAX_SEARCH_BYTES 64

/* How an interval is to be shown. */
struct top_view {
	enum measure_id order;
	const struct grouping *grouping; /* if NULL: live ones by process, ended by name */
	const struct filter *filter;
	bool programs;		       /* a name is the Program too, and not only Comm */
	char search[MAX_SEARCH_BYTES]; /* a part of a name, service or user; a glob; or a PID */
};

enum top_list_id {
	TOP_LIVING,
	TOP_ENDED,
	TOP_FAILED, /* a line for each process, whatever the grouping */
	TOP_LISTS,
};

struct top_line {
	struct group group;
	size_t offset; /* of its first entry in the interval */
	int64_t time_us;
};

/* A list in order, of which `shown` lines from `first` are on the screen. */
struct top_list {
	struct group_table groups;
	struct top_line **at;
	size_t count;
	size_t first;
	size_t shown;
};

struct top {
	const struct top_view *view;
	struct interval *interval;
	struct source *source; /* to ask for PSS; or NULL */
	int64_t cpu_ns;
	int64_t processes; /* that are alive */
	struct top_list lists[TOP_LISTS];
};

/* `top` may be all zeroes. `source` is NULL unless `interval` is the live source's latest. */
void top_rank(struct top *top, const struct top_view *view, struct interval *interval,
	      struct source *source);
void top_free(struct top *top);

/* PSS is costly to read, so unless the order or a sum needed it, only the lines shown get it. */
void top_read_shown_pss(struct top *top);

static inline bool top_view_is_of_threads(const struct top_view *view)
{
	return view->grouping == &groupings[BY_THREAD];
}

/* Whether the order or a sum needs the PSS of every process. */
bool top_view_needs_all_pss(const struct top_view *view);

bool top_view_accepts(const struct top_view *view, const struct row *row);

/* Whether the line with `key` in `list` includes the row. */
bool top_line_holds(const struct top_view *view, enum top_list_id list, const struct group_key *key,
		    const struct row *row);
