/* SPDX-License-Identifier: MIT */
/*
 * Where samples come from: the running machine (collect/live.h) or a file (csv/read/replay.h).
 * Whoever reads a source cannot tell which. Rows are handed over one by one, so that a sample of
 * 10,000 processes needs no memory.
 */
#pragma once

#include "model/problems.h"
#include "model/row_kinds.h"
#include "model/time_range.h"
#include "model/wall_clock.h"

struct sample {
	int64_t time_us;
	int64_t cpus;
	bool new_run;	 /* nothing known of earlier processes holds any longer */
	bool extra;	 /* taken between two scheduled ones */
	bool after_skip; /* the source has passed over samples, as it was allowed to */

	/* These can still change while its rows are read. */
	uint64_t measured;	 /* what its run records */
	uint64_t problems;	 /* that have come to light since the sample before */
	bool after_missing_rows; /* something has been left out since the sample before */
	int64_t lost;		 /* exits, in its run so far; UNKNOWN if they are not watched */
	int64_t unreadable;	 /* processes whose memory may not be read */
};

struct source;

struct source_ops {
	/* Moves on: 1 for a sample, 0 at the end, -EAGAIN if none is due yet, or another error. */
	int (*next)(struct source *source, bool may_skip);
	/* Gives that sample's rows: those of its processes, and those that mark a run's course. */
	int (*read_rows)(struct source *source, row_fn *take, void *context);
	/* The PSS of a process in that sample whose row came without it. May be NULL. */
	int64_t (*read_pss)(struct source *source, const struct process_key *key);
	void (*close)(struct source *source);
};

/* What a reader can do without. A source that is able to may then jump over those samples. */
struct skip {
	int64_t until_us;	 /* 0 for none. Two samples from before it are still given. */
	int64_t crashes_from_us; /* no crash from then on is skipped; 0 if all may be */
};

/* Is told now and then how much has been read, from 0 to 1. An error ends the reading. */
struct progress {
	int (*show)(void *context, double share);
	void *context;
};

/* The first member of each kind of source. */
struct source {
	const struct source_ops *ops;
	int ready_fd; /* readable when a sample may be due; -1 if there is never a wait */
	struct sample
		sample;	  /* the latest. Before the first, only `measured` and `lost` are set. */
	bool is_finished; /* it has been read to its end, and no recorder is still writing it */
	struct wall_clock clock;

	/* Whoever opens it may set these. */
	struct time_range range; /* all that a feed is to pass on */
	struct skip skip;
	struct progress progress;
};

/* Returns once `next` is worth another try. */
int source_wait(const struct source *source);

/* UNKNOWN if it cannot be had. */
int64_t source_read_pss(struct source *source, const struct process_key *key);

/* Takes NULL too. */
void source_close(struct source *source);
