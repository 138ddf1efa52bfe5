/* SPDX-License-Identifier: MIT */
/* Takes one sample after another from a source, through the process table, to its sinks. */
#pragma once

#include "model/row.h"
#include "pipeline/chains.h"
#include "pipeline/coverage.h"
#include "pipeline/downtime.h"
#include "pipeline/entities.h"
#include "pipeline/range_cursor.h"

/*
 * A wrapper such as timeout kills itself with the signal that its child died of, so that its own
 * parent sees the same status. That is one crash, not two.
 */
#define RECENT_SIGNAL_DEATHS 64

/* All zeroes is empty. */
struct copied_signals {
	struct {
		int64_t ppid;
		int64_t signal;
		int64_t time_us;
	} recent[RECENT_SIGNAL_DEATHS];
	size_t deaths;
};

#define MAX_SINKS ENTITY_DATA_SLOTS

/* Something that wants the samples. Any of its functions may be NULL; an error ends the feed. */
struct sink {
	void *context;
	bool wants_chains; /* in row->derived */
	/* `new_run` is also set for the first sample of a time range. */
	void (*begin_sample)(void *context, bool new_run);
	/* Every row, with what is derived from it, before any sink has its delta. */
	row_fn *add_row;
	/* Process rows. `*data` is this sink's own for that process, and NULL at first. */
	void (*add_delta)(void *context, const struct row *row, const struct delta *delta,
			  void **data);
	/* Rows of the other entities, such as the machine. */
	void (*add_resource)(void *context, const struct row *row, const struct delta *delta);
	/* Takes a process's data back, once the process's rows have stopped. */
	void (*release)(void *context, void *data);
	int (*end_sample)(void *context, const struct sample *sample);
};

struct feed {
	struct source *source;
	struct coverage coverage;
	struct downtime
		*downtime; /* or NULL; its owner sets it, as it needs the rows that no sink gets */
	struct copied_signals copied_signals;
	struct chains chains; /* only if a sink wants them */
	bool wants_chains;
	struct entity_table *entities; /* only if a sink wants deltas */
	struct sink sinks[MAX_SINKS];
	size_t sink_count;

	struct range_cursor cursor;
	bool sample_begun; /* for the sinks, which hear only of samples with a row in the stretch */
	bool run_begun;	   /* likewise */
};

/* The source stays the caller's. */
void feed_init(struct feed *feed, struct source *source);
void feed_add_sink(struct feed *feed, struct sink sink);

/* Passes on one sample, or what the source's stretch leaves of it. Returns as the source's `next`
 * does. */
int feed_next(struct feed *feed);

/* Between samples: passes on a mark. Its context is the feed. */
row_fn feed_add_row;

/* Passes on all samples, waiting for them if need be, and then calls feed_finish(). */
int feed_run(struct feed *feed);

/* Releases the processes that are left, so call it while the sinks exist. It may be repeated. */
void feed_finish(struct feed *feed);
