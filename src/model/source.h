/* SPDX-License-Identifier: MIT */
/*
 * Where samples come from: the running machine (collect/live.h) or a file (csv/read/replay.h).
 * Whoever reads a source cannot tell which. Rows are handed over one by one, so that a sample of
 * 10,000 processes needs no memory.
 *
 * Most processes sleep through a sample. If asked to, a source may leave out their rows: each one's
 * latest row then holds until its next, its exit row or its `gone` row. A sample that leaves rows
 * out still has at least one live row, and the last sample of a run leaves out none.
 */
#pragma once

#include "model/problems.h"
#include "model/row_kinds.h"
#include "model/time_range.h"
#include "model/wall_clock.h"

#define HOST_BYTES 65

struct sample {
	int64_t time_us;
	int64_t cpus;
	bool new_run;	 /* what is known of earlier processes no longer holds */
	bool extra;	 /* taken between two scheduled ones */
	bool after_skip; /* the source has skipped samples, as struct skip allows */

	/* The fields below can still change while the sample's rows are read. */
	uint64_t measured;	 /* what its run records */
	uint64_t problems;	 /* found since the previous sample */
	bool after_missing_rows; /* rows are missing since the previous sample */
	int64_t lost;		 /* exits, in its run so far; UNKNOWN if they are not watched */
	int64_t left_out;	 /* live processes whose unchanged rows were not passed on */
	int64_t unreadable;	 /* processes whose memory may not be read */
};

struct source;

struct source_ops {
	/* Moves on: 1 for a sample, 0 at the end, -EAGAIN if none is due yet, or another error. */
	int (*next)(struct source *source, bool may_skip);
	/* Passes each row of the current sample to `take`, marks included. */
	int (*read_rows)(struct source *source, row_fn *take, void *context);
	/* The PSS of a process in that sample whose row came without it. May be NULL. */
	int64_t (*read_pss)(struct source *source, const struct process_key *key);
	void (*close)(struct source *source);
	/* See source_repeat(). NULL if the source never leaves a row out. */
	void (*repeat)(struct source *source, int64_t pid);
};

/* The samples that the caller does not need. A source that can seek may jump over them. */
struct skip {
	int64_t until_us;	 /* 0 for no skip. Two samples before this time are still given. */
	int64_t crashes_from_us; /* no crash from then on is skipped; 0 if all may be */
};

/* `show` is called now and then with the fraction read, from 0 to 1. An error ends the reading. */
struct progress {
	int (*show)(void *context, double share);
	void *context;
};

/* The first member of each kind of source. */
struct source {
	const struct source_ops *ops;
	int ready_fd;	      /* readable when a sample may be due; -1 if there is never a wait */
	struct sample sample; /* the latest; at first only `measured` and `lost` */
	bool is_finished;     /* it has been read to its end, and no recorder is still writing it */
	struct wall_clock clock;
	char host[HOST_BYTES]; /* of a recording's latest mark; empty if none has had a Host */

	/* The code that opens the source may set the fields below. */
	struct time_range range; /* the feed passes on only this range */
	struct skip skip;
	struct progress progress;

	bool may_leave_out; /* of the current sample; it may be set until its machine row is taken
			     */
};

/* Blocks until ops->next() may have a sample. */
int source_wait(const struct source *source);

/* UNKNOWN if the source cannot read the PSS. */
int64_t source_read_pss(struct source *source, const struct process_key *key);

/* Makes the next sample have this process's row, even if it has not changed. */
void source_repeat(struct source *source, int64_t pid);

/* `source` may be NULL. */
void source_close(struct source *source);
