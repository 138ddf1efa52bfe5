/* SPDX-License-Identifier: MIT */
/* The time between --since and --until. */
#pragma once

#include "base/base.h"

/* In the times of the rows. All zeroes is the whole recording. */
struct time_range {
	int64_t since_us;   /* or 0 */
	int64_t until_us;   /* or 0 */
	uint64_t problems;  /* found in rows outside the range */
	bool was_asked_for; /* even if it turned out to be the whole recording */
};

static inline bool range_is_set(const struct time_range *range)
{
	return range->since_us || range->until_us;
}

/* The time that something covers, with both ends. */
struct span {
	int64_t from_us;
	int64_t to_us;
};
