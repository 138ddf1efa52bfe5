/* SPDX-License-Identifier: MIT */
/* The latest intervals between samples, kept so that `top` can show any of them in any way. */
#pragma once

#include "base/buffer.h"
#include "findings/limits/limit_watch.h"
#include "pipeline/resources.h"

/* One process in one interval: its live row at the end, or its exit row. Or a busy thread. */
struct interval_entry {
	struct row row;
	int64_t amount[PROCESS_MEASURES]; /* as in a delta */
	size_t offset;			  /* in the interval */
	size_t next;
};

struct interval {
	int64_t time_us;    /* of the sample that ends it */
	int64_t elapsed_us; /* UNKNOWN for a run's first sample, which has only levels */
	/* A time belongs to the first interval whose `reach_us` is not before it. */
	int64_t reach_us;
	int64_t after_us; /* the previous interval's `reach_us`, or UNKNOWN */
	int64_t cpus;
	int64_t lost;
	int64_t exits;
	uint64_t measured;
	struct clock_setting clock;

	struct buffer entries;
	struct buffer alerts; /* a line for each limit that was reached, and each busy resource */
	struct buffer resources; /* those of the limits, and a line for every resource */
	int holders;
};

struct intervals {
	struct interval **at; /* the oldest first, with none missing between them */
	size_t count;
	size_t max_bytes;
	int64_t keep_from_us; /* intervals that reach this time stay, even over max_bytes */
	int64_t reach_us;     /* of the latest interval, kept or not */

	/* The rest is intervals.c's own. */
	const struct feed *feed;
	struct limit_watch limits;
	struct resources resources;
	struct interval *open;
	int64_t previous_us;
	size_t bytes;
};

/* Live, an exit goes in the interval in which its row came; replayed, in that of its time. */
void intervals_attach(struct intervals *intervals, struct feed *feed, size_t max_bytes);
void intervals_clear(struct intervals *intervals);

/* The interval that the time belongs to; NULL if it is not kept, or has not been read yet. */
struct interval *intervals_find(const struct intervals *intervals, int64_t time_us);

static inline struct interval *intervals_latest(const struct intervals *intervals)
{
	return intervals->count ? intervals->at[intervals->count - 1] : NULL;
}

/* Makes *holder a counted reference to `interval`, releasing its old one. Either may be NULL. */
void interval_hold(struct interval **holder, struct interval *interval);

/* False at the end. Begin at 0, and go on at `next`. The row lasts until an entry is added. */
bool interval_read(const struct interval *interval, size_t offset, struct interval_entry *entry);

#define for_each_entry(entry, interval)                    \
	for (struct interval_entry(entry) = { .next = 0 }; \
	     interval_read(interval, (entry).next, &(entry));)

/* Asks the source for the PSS that a live entry of its latest interval lacks, and keeps it. */
void interval_fill_pss(struct interval *interval, struct interval_entry *entry,
		       struct source *source);
