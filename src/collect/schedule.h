/* SPDX-License-Identifier: MIT */
/* When samples are taken, and the cells that tell them apart. */
#pragma once

#include "base/buffer.h"
#include "collect/collector.h"

enum sample_kind {
	SAMPLE_SCHEDULED,
	SAMPLE_EXTRA,	/* to write out a backlog of exits */
	SAMPLE_CLOSING, /* on a signal, or at the command's end */
};

struct schedule {
	int timer_fd; /* readable when a slot has come */
	int64_t interval_ns;
	int64_t slot_ns; /* the next, on a grid that starts with the first sample */
	int64_t skipped;
	bool just_skipped;
	int64_t stamped_second;
	struct sample sample;
	struct buffer stat;
};

/* The first slot is now. */
int schedule_start(struct schedule *schedule, int64_t interval_ns);
void schedule_stop(struct schedule *schedule);

/* Once timer_fd is readable: whether to take the sample. If the slot is long past, it is skipped.
 */
bool schedule_is_due(struct schedule *schedule);

/* Fills in schedule->sample for a sample that begins now. */
int schedule_begin_sample(struct schedule *schedule, enum sample_kind kind);

/* After a scheduled sample: sets the timer to the first slot that is still ahead. */
void schedule_advance(struct schedule *schedule);
