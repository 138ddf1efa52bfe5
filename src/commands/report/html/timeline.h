/* SPDX-License-Identifier: MIT */
/*
 * Figures over time, in a bounded size. Each sample begins as a slot of its own. When they take too
 * much, neighbouring slots are merged, except those near a moment of interest.
 */
#pragma once

#include "base/base.h"

#define TRACK_VALUES 14
#define MAX_TRACK_VALUE (INT64_C(1) << 52) /* JavaScript's numbers are exact up to here */

/* The farthest that a slot can be from a moment of interest and stay unmerged because of it. */
#define MAX_DETAIL_US (40 * US_PER_S)

/* The base in which the page writes numbers, which decides their size. */
#define TIMELINE_RADIX 36

struct slot {
	int64_t from_us; /* the sample before; or `to_us` if there is none */
	int64_t to_us;
	int64_t distance_us; /* from the nearest moment of interest */
	bool merged;
};

/* Where a track has no point, its sums and peaks are 0, and its levels are those of the last. */
struct point {
	size_t slot;
	int64_t value[TRACK_VALUES];
};

struct track_type {
	int first_peak;	 /* values before this index are sums */
	int first_level; /* values from this index are levels; merging keeps the highest */
	/* Sets the peaks that follow from the sums, in a slot of one sample. May be NULL. */
	void (*derive_peaks)(struct point *point, int64_t slot_us);
};

struct track {
	const struct track_type *type;
	struct point *points;
	size_t count;
};

/* All zeroes is empty, except that `max_bytes` must be set. */
struct timeline {
	size_t max_bytes; /* as text */
	struct slot *slots;
	size_t count;
	struct track **tracks;
	size_t track_count;
	int64_t width_us;     /* of the merged slots; 0 while there are none */
	int64_t detail_us;    /* all samples this near a moment of interest are kept */
	bool short_of_detail; /* the oldest moments have lost even `detail_us` */
	size_t bytes;
	int64_t interest_us;	  /* the latest moment of interest */
	int64_t merge_penalty_us; /* added to distances from `interest_us` */
};

void timeline_add_track(struct timeline *timeline, struct track *track,
			const struct track_type *type);
void timeline_add_slot(struct timeline *timeline, int64_t from_us, int64_t to_us);

/* Adds to the latest slot, merging with any values that the track has there. */
void timeline_add_values(struct timeline *timeline, struct track *track,
			 const int64_t values[TRACK_VALUES]);

/* `time_us` must be recent. With a penalty, the slots around it are merged sooner than others. */
void timeline_add_interest(struct timeline *timeline, int64_t time_us, int64_t merge_penalty_us);

/* Call it between samples, and with `final` after the last. */
void timeline_shrink(struct timeline *timeline, bool final);
void timeline_free(struct timeline *timeline);
