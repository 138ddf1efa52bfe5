/* SPDX-License-Identifier: MIT */
/*
 * The times in a source's rows never jump, so that durations can be taken from them. A wall_clock
 * converts such a time to what the machine's clock said then, in the time zone that it had then.
 */
#pragma once

#include "base/base.h"

#define TIMESTAMP_FORMAT "%F %T %z"

/* A smaller change of the clock is lost in the whole seconds of the Timestamp. */
#define MIN_CLOCK_STEP_US (2 * US_PER_S)

struct clock_setting {
	int64_t since_us;
	int64_t offset_us; /* the wall clock, less the rows' time */
	int64_t zone_us;   /* east of UTC */
};

/* All zeroes is a clock in UTC that agrees with the rows. */
struct wall_clock {
	struct clock_setting *settings; /* in order of time */
	size_t count;

	/* How often the clock was set during a run, and the largest of those steps */
	int64_t steps;
	int64_t largest_step_us;
	int64_t largest_step_at_us;
};

/* For a new run or a new time zone. */
void wall_clock_set(struct wall_clock *clock, struct clock_setting setting);

/* For a change of the offset within a run. */
void wall_clock_step(struct wall_clock *clock, int64_t at_us, int64_t by_us);

struct clock_setting wall_clock_setting(const struct wall_clock *clock, int64_t time_us);

/* Converts a row's time to Unix time. UNKNOWN stays UNKNOWN. */
int64_t wall_clock_us(const struct wall_clock *clock, int64_t time_us);

void wall_clock_free(struct wall_clock *clock);
