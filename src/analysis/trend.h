/* SPDX-License-Identifier: MIT */
/* Whether one process's private memory keeps growing, in constant space. */
#pragma once

#include "model/row.h"

#define TREND_POINTS 32

struct trend_point {
	int64_t time_us;
	int64_t kb;
};

/* All zeroes is empty. */
struct trend {
	struct trend_point lows[TREND_POINTS]; /* each the lowest of `span` readings */
	int64_t highs[TREND_POINTS];
	struct trend_point latest;
	int32_t count;
	int32_t span;
	int32_t in_last;
};

struct growth {
	struct trend_point from;
	struct trend_point to;
	double kb_per_second;
};

/* What a leak is measured in, or UNKNOWN. */
int64_t leak_private_kb(const struct row *row);

void trend_add(struct trend *trend, struct trend_point point);

/* docs/findings.md has the rule. */
bool trend_is_leak(const struct trend *trend, struct growth *growth);
