/* SPDX-License-Identifier: MIT */
/* Takes one sample after another from a source, through the process table, to its sinks. */
#pragma once

#include "analysis/chains.h"
#include "analysis/copied_signals.h"
#include "analysis/coverage.h"
#include "analysis/downtime.h"
#include "analysis/proc_table.h"
#include "analysis/stretch_cursor.h"

#define MAX_SINKS PROC_DATA_SLOTS

/* Something that wants the samples. Any of its functions may be NULL; an error ends the feed. */
struct sink {
	void *context;
	bool is_file;	   /* see enum audience */
	bool wants_chains; /* in row->derived */
	void (*begin_sample)(void *context);
	/* Every row, with what is derived from it, before any sink has its delta. */
	row_fn *add_row;
	/* Process rows. `*data` is this sink's own for that process, and NULL at first. */
	void (*add_delta)(void *context, const struct row *row, const struct delta *delta,
			  void **data);
	/* Takes such data back, once the process's rows have stopped. */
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
	struct proc_table *procs; /* only if a sink wants deltas */
	struct sink sinks[MAX_SINKS];
	size_t sink_count;

	struct stretch_cursor cursor;
	bool sample_begun; /* for the sinks, which hear only of samples with a row in the stretch */
	bool run_begun;	   /* likewise */
};

/* The source stays the caller's. */
void feed_init(struct feed *feed, struct source *source);
void feed_add_sink(struct feed *feed, struct sink sink);

/* Passes on one sample, or what the source's stretch leaves of it. Returns as the source's `next`
 * does. */
int feed_next(struct feed *feed);

/* Passes on all samples, waiting for them if need be, and then calls feed_finish(). */
int feed_run(struct feed *feed);

/* Releases the processes that are left, so call it while the sinks exist. It may be repeated. */
void feed_finish(struct feed *feed);
