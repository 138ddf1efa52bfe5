/* SPDX-License-Identifier: MIT */
/* When samples are taken, and the cells that tell them apart. */
#pragma once

#include "base/buffer.h"
#include "model/row.h"
#include "procfs/stat.h"

/* The cells that all rows of a sample share. */
struct stamp {
	int64_t number;
	int64_t total_ticks;
	int64_t cpus;
	int64_t zone_us;
	char timestamp[32];
};

static inline void stamp_row(const struct stamp *stamp, struct row *row)
{
	row->total_ticks = stamp->total_ticks;
	row->cpus = stamp->cpus;
	row->timestamp = stamp->timestamp;
}

enum sample_kind {
	SAMPLE_SCHEDULED,
	SAMPLE_EXTRA,	/* for a backlog of exits, a kernel report or a timeout */
	SAMPLE_CLOSING, /* on a signal, or at the command's end */
};

struct schedule {
	int timer_fd; /* readable when a slot has come */
	int64_t interval_ns;
	int64_t slot_ns; /* when the next sample is due, on a grid from the first */
	int64_t skipped;
	bool just_skipped;
	int64_t stamped_second;
	struct stamp stamp;
	struct machine_stat machine; /* as read for that stamp */
	struct buffer stat;

	/* The latest reading of the machine's ticks */
	int64_t ticks;
	int64_t ticks_ns;
	int64_t ticks_made_up; /* added to /proc/stat's total, to offset its falls */
};

/* The first sample is due at once, and the grid begins when it is taken. */
int schedule_start(struct schedule *schedule, int64_t interval_ns);
void schedule_stop(struct schedule *schedule);

/* Once timer_fd is readable: whether to take the sample. A slot that is long past is skipped. */
bool schedule_is_due(struct schedule *schedule);

/* Fills in a stamp for a row between samples, except its sample number. */
int schedule_stamp_now(struct schedule *schedule, struct stamp *stamp);

/*
 * Once a sample has a new zone: finds when summer time began or ended, after the Unix time
 * `since_us`. Returns that Unix time, and its stamp. UNKNOWN if the machine was given another zone.
 */
int64_t schedule_stamp_zone_change(const struct schedule *schedule, int64_t old_zone_us,
				   int64_t since_us, struct stamp *stamp);

/* Makes timer_fd readable. */
void schedule_wake_now(const struct schedule *schedule);

/* Fills in schedule->stamp for a sample that begins now. */
int schedule_begin_sample(struct schedule *schedule, enum sample_kind kind);

/* After a scheduled sample: sets the timer to the first slot that is still ahead. */
void schedule_advance(struct schedule *schedule);
