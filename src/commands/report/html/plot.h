/* SPDX-License-Identifier: MIT */
/* What the page needs to show any time range and any program: use over time, and lives. */
#pragma once

#include "commands/report/html/plot_lives.h"
#include "commands/report/html/plot_resources.h"
#include "model/filter.h"
#include "pipeline/feed.h"
#include "pipeline/groupings.h"

#define PLOT_BYTES (11 << 19) /* 5.5 MB */

#define PLOT_OTHERS "(other programs)"
#define PLOT_NAME_BYTES 100 /* the page cuts a longer name */

/* The shortest slot, since CPU time is counted by the tick. */
#define MIN_SLOT_US (4 * US_PER_TICK)

/* The values of a member's track. page_data.js has them in the same order. */
enum plot_value {
	PLOT_CPU_US,
	PLOT_WAIT_US,
	PLOT_READ_BYTES,
	PLOT_WRITE_BYTES,
	PLOT_BIRTHS, /* processes that are new to the member */
	PLOT_EXITS,
	PLOT_CRASHES,

	/* Only in a merged slot: the highest rate per second of any of its samples */
	PLOT_CPU_RATE,
	PLOT_WAIT_RATE,
	PLOT_IO_RATE,
	PLOT_ONE_PEAK_KB, /* of a single process, if above the member's total RSS */

	PLOT_RSS_KB,
	PLOT_PSS_KB,
	PLOT_LIVE,
};

/* The processes that have one program, one service, and one line of the report's table. */
struct member {
	struct group group;
	char *folder;  /* or NULL */
	char *service; /* or NULL */
	char *line;
	struct track track; /* has no type if the member was too minor to keep */
	struct life_list lives[LIFE_CLASSES];

	int64_t cpu_ns;
	int64_t births; /* births to peak_kb are of the latest sample */
	int64_t exits;
	int64_t crashes;
	int64_t peak_kb;
	int64_t crash_us; /* the latest crash, while in the plot's `crashing`; or 0 */
	bool has_changed; /* it is in the plot's `changed` */
};

struct member_list {
	struct member **at;
	size_t count;
};

struct kernel_event {
	int64_t time_us;
	char *message;
	char *comm;
};

struct plot {
	struct timeline timeline;
	struct group_table members;
	struct member total;
	struct member *others; /* stands for the members that are not kept; or NULL */
	int64_t minor_members;
	struct plot_resources resources;
	struct plot_lives lives;
	struct kernel_event *kernel_events;
	size_t kernel_event_count;
	int64_t kernel_events_dropped;

	/* The rest is plot.c's own. */
	const struct feed *feed;
	const struct filter *filter;
	group_key_fn *line_of;
	struct member_list changed; /* those that are due a point; the others keep their levels */
	struct member_list crashing;
	size_t name_bytes;
	int64_t sample_us;
	int64_t previous_us;
	bool run_has_slot;
	bool slot_is_first; /* of its run */
};

/* `max_bytes` is PLOT_BYTES, except in tests. */
void plot_attach(struct plot *plot, struct feed *feed, const struct filter *filter,
		 group_key_fn *line_of, size_t max_bytes);
void plot_finish(struct plot *plot);

/* Also accepts a plot that is all zeroes. */
void plot_free(struct plot *plot);
