/* SPDX-License-Identifier: MIT */
/* Whether a series of readings keeps growing, in constant space. */
#pragma once

#include "base/base.h"

#define TREND_POINTS 32

/* A leak needs at least this many points, over at least this long. */
#define TREND_MIN_POINTS 6
#define TREND_MIN_US (2 * US_PER_S)

struct trend_point {
	int64_t time_us;
	int64_t level;
};

/* All zeroes is empty. */
struct trend {
	struct trend_point lows[TREND_POINTS]; /* each the lowest of `span` readings */
	int64_t highs[TREND_POINTS];

	int32_t count;
	int32_t span;
	int32_t in_last;
};

struct growth {
	struct trend_point from;
	struct trend_point to;
	double per_second;
};

/* Adds so many readings of one level, evenly spaced from `first` to `last_us`. */
void trend_add(struct trend *trend, struct trend_point first, int32_t readings, int64_t last_us);

/* docs/findings.md has the rule for leaks. */
bool trend_is_leak(const struct trend *trend, int64_t min_rise, struct growth *growth);
