/* SPDX-License-Identifier: MIT */
/* The time between runs of the recorder, and what the machine did just before a run was cut off. */
#pragma once

#include "model/source.h"

#define LAST_PROCESSES 5
#define LAST_EVENTS 3
#define MAX_HOLES 1024

enum hole_kind {
	HOLE_STOPPED, /* the recorder ended in the usual way */
	HOLE_CUT_OFF, /* the recorder left no end row */
	HOLE_REBOOT,
};

extern const char *const hole_kind_names[];

/* A process, or a report of the kernel. */
struct sighting {
	char name[96];
	int64_t pid;
	int64_t time_us; /* of a live process, its start */
	bool active;	 /* running, or in uninterruptible sleep */
};

struct last_moments {
	struct sighting running[LAST_PROCESSES]; /* the active first, and then the youngest */
	size_t running_count;
	struct sighting exits[LAST_EVENTS]; /* oldest first */
	size_t exit_count;
	struct sighting reports[LAST_EVENTS]; /* oldest first */
	size_t report_count;
};

struct hole {
	enum hole_kind kind;
	int64_t from_us;
	int64_t to_us; /* UNKNOWN if the recording ends here, without its end row */
	bool abrupt;   /* the run before it is known to have had no end row */
	struct last_moments last;
};

/* All zeroes is empty. */
struct downtime {
	struct hole *holes; /* in order; only those that overlap the time range */
	size_t count;
	int64_t dropped;
	int64_t boots; /* reboots so far */

	/* The current run */
	bool in_run;
	bool new_run;
	bool new_sample;
	bool extended;
	bool ended;
	int64_t last_us;
	int64_t last_ticks;
	char boot_id[40];
	struct last_moments last;
};

void downtime_begin_sample(struct downtime *downtime, const struct sample *sample);

/* Takes every row, also those outside the source's time range. */
void downtime_add(struct downtime *downtime, const struct source *source, const struct row *row);

/* Once, after the last row that is read. */
void downtime_finish(struct downtime *downtime, const struct source *source);
void downtime_free(struct downtime *downtime);

/* False for the last hole of a recording that was cut off, since no run follows that hole. */
static inline bool hole_is_between_runs(const struct hole *hole)
{
	return known(hole->to_us);
}

static inline bool downtime_has_hole(const struct downtime *downtime)
{
	return downtime->count && hole_is_between_runs(downtime->holes);
}
