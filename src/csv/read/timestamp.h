/* SPDX-License-Identifier: MIT */
/* The Timestamp cell. */
#pragma once

#include "base/base.h"

struct timestamp {
	int64_t unix_us;
	int64_t zone_us; /* east of UTC */
	bool has_zone;
};

/* Also accepts the other ISO 8601 spellings in which tools save a Timestamp. */
bool timestamp_parse(const char *text, struct timestamp *timestamp);

/* The time in which `cpus` CPUs gain `ticks` of Total_CPU_Time; negative if `ticks` is. */
static inline int64_t ticks_to_us(int64_t ticks, int64_t cpus)
{
	const int64_t limit = INT64_C(1) << 40; /* centuries */

	return MAX(MIN(ticks, limit), -limit) * US_PER_TICK / cpus;
}
