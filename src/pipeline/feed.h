/* SPDX-License-Identifier: MIT */
/* Takes one sample after another from a source, through the entity table, to its sinks. */
#pragma once

#include "model/row.h"
#include "pipeline/chains.h"
#include "pipeline/coverage.h"
#include "pipeline/downtime.h"
#include "pipeline/entities.h"
#include "pipeline/namesakes.h"
#include "pipeline/range_cursor.h"
#include "pipeline/services.h"

#define MAX_SINKS ENTITY_DATA_SLOTS
#define RECENT_SIGNAL_DEATHS 64

/* A consumer of samples. Any of its functions may be NULL; an error ends the feed. */
struct sink {
	void *context;
	bool wants_chains; /* needs row->derived.chain */
	bool wants_namesakes;
	/*
	 * It takes a live row to hold until the process's next row, or until `absent`. If all
	 * sinks do, rows that have not changed may be left out. source_repeat() asks for one.
	 */
	bool needs_only_changes;
	/* `new_run` is also set for the first sample of a time range. */
	void (*begin_sample)(void *context, bool new_run);
	/* Every row, with what is derived from it, before any sink has its delta. */
	row_fn *add_row;
	/* The `gone` rows, which come only in a sample that leaves rows out. */
	row_fn *add_gone;
	/* Process rows. `*data` is this sink's own for that process, and NULL at first. */
	void (*add_delta)(void *context, const struct row *row, const struct delta *delta,
			  void **data);
	/* Rows of the other entities, such as the machine. */
	void (*add_resource)(void *context, const struct row *row, const struct delta *delta);
	/* The process's latest live row held until `last_us`. Not called after an exit row. */
	void (*absent)(void *context, int64_t last_us, void *data);
	/* Frees the sink's `data` for a process whose rows have stopped. The default is free(). */
	void (*release)(void *context, void *data);
	int (*end_sample)(void *context, const struct sample *sample);
};

struct feed {
	struct source *source;
	struct coverage coverage;
	struct downtime *downtime; /* or NULL. Not a sink: it needs rows outside the range too. */
	struct {
		int64_t ppid;
		int64_t signal;
		int64_t time_us;
	} signal_deaths[RECENT_SIGNAL_DEATHS]; /* a ring */
	size_t signal_death_count;
	struct services services;
	struct chains chains; /* only if a sink wants them */
	bool wants_chains;
	struct namesakes namesakes; /* only if a sink wants them; see feed_free() */
	bool wants_namesakes;
	struct entity_table *entities; /* only if a sink wants deltas */
	struct sink sinks[MAX_SINKS];
	size_t sink_count;
	bool needs_all_rows;

	struct range_cursor cursor;
	enum side side;		  /* of the latest machine row */
	int64_t lead_in_until_us; /* the start of a run that is WITH_LEAD_IN; or 0 */
	bool sample_begun; /* the sinks were told of this sample: it has a row in the time range */
	bool run_begun;	   /* the sinks were told of a sample of this run */
};

/* The source stays the caller's. */
void feed_init(struct feed *feed, struct source *source);
void feed_add_sink(struct feed *feed, struct sink sink);

/* Passes on one sample's rows within the time range. Returns as the source's `next` does. */
int feed_next(struct feed *feed);

/* Passes on a mark row between two samples. `context` is the feed. */
row_fn feed_add_row;

/* Passes on all samples, waiting for them if need be, and then calls feed_finish(). */
int feed_run(struct feed *feed);

/* Releases the remaining processes, so the sinks must still exist. Safe to call twice. */
void feed_finish(struct feed *feed);

/* Also frees the namesakes, which outlast feed_finish(). */
void feed_free(struct feed *feed);
