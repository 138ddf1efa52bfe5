// SPDX-License-Identifier: MIT
#include "findings/leaks/trend.h"

#include <stdlib.h>

#define PARTS 4
#define MIN_PART_SHARE 0.1

static struct trend_point lower(struct trend_point a, struct trend_point b)
{
	return b.level < a.level ? b : a;
}

static void halve(struct trend *trend)
{
	trend->count /= 2;
	trend->span *= 2;
	for (int32_t i = 0; i < trend->count; i++) {
		trend->lows[i] = lower(trend->lows[2 * i], trend->lows[2 * i + 1]);
		trend->highs[i] = MAX(trend->highs[2 * i], trend->highs[2 * i + 1]);
	}
}

/* Adds up to `most` readings, of which `first` is the earliest, to one point. Returns how many. */
static int32_t add_to_point(struct trend *trend, struct trend_point first, int32_t most)
{
	int32_t last = trend->count - 1;

	if (trend->count && trend->in_last < trend->span) {
		trend->lows[last] = lower(trend->lows[last], first);
		trend->highs[last] = MAX(trend->highs[last], first.level);
	} else {
		if (trend->count == TREND_POINTS)
			halve(trend);
		trend->span = MAX(trend->span, 1);
		trend->in_last = 0;
		trend->lows[trend->count] = first;
		trend->highs[trend->count++] = first.level;
	}
	most = MIN(most, trend->span - trend->in_last);
	trend->in_last += most;
	return most;
}

void trend_add(struct trend *trend, struct trend_point first, int32_t readings, int64_t last_us)
{
	int64_t step_us = readings > 1 ? (last_us - first.time_us) / (readings - 1) : 0;

	for (int32_t added = 0; added < readings;)
		added += add_to_point(
			trend, (struct trend_point){ first.time_us + step_us * added, first.level },
			readings - added);
}

/* Each quarter must rise: a warm-up is flat in the last, and a single step rises in only one. */
static bool rises_throughout(const struct trend_point *floor, int32_t count, int64_t min_rise)
{
	int64_t total = floor[count - 1].level - floor[0].level;

	if (total < min_rise || floor[count - 1].time_us - floor[0].time_us < TREND_MIN_US)
		return false;
	for (int32_t part = 0; part < PARTS; part++) {
		int64_t rise = floor[(part + 1) * (count - 1) / PARTS].level -
			       floor[part * (count - 1) / PARTS].level;

		if ((double)rise < MIN_PART_SHARE * (double)total)
			return false;
	}
	return true;
}

static int compare_rates(const void *a, const void *b)
{
	const double *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

/* The median slope of all pairs of points, since the last point may be the peak of a sawtooth. */
static double median_rate(const struct trend_point *floor, int32_t count)
{
	double rates[TREND_POINTS * TREND_POINTS / 2] = { 0 };
	size_t pairs = 0;

	for (const struct trend_point *from = floor; from < floor + count; from++)
		for (const struct trend_point *to = from + 1; to < floor + count; to++)
			if (to->time_us > from->time_us)
				rates[pairs++] = (double)(to->level - from->level) * US_PER_S /
						 (double)(to->time_us - from->time_us);
	qsort(rates, pairs, sizeof(*rates), compare_rates);
	return rates[pairs / 2];
}

bool trend_is_leak(const struct trend *trend, int64_t min_rise, struct growth *growth)
{
	/* At each point, the lowest level from there on. A sawtooth has a flat floor. */
	struct trend_point floor[TREND_POINTS];
	int32_t count = trend->count, shortest = MAX(TREND_MIN_POINTS, count / 4);
	int64_t earlier_high = 0;

	if (count < TREND_MIN_POINTS)
		return false;
	floor[count - 1] = trend->lows[count - 1];
	for (int32_t i = count - 1; i--;)
		floor[i] = lower(trend->lows[i], floor[i + 1]);

	/* A leak may begin late, but must pass the earlier highs, unlike a sawtooth's last rise. */
	for (int32_t from = 0; from + shortest <= count; from++) {
		int64_t halfway = floor[from].level / 2 + floor[count - 1].level / 2;

		if (floor[from + 1].level > floor[from].level && earlier_high <= halfway &&
		    rises_throughout(floor + from, count - from, min_rise)) {
			/* The first step often holds the start-up, which is no part of the rate. */
			*growth =
				(struct growth){ floor[from + 1], floor[count - 1],
						 median_rate(floor + from + 1, count - from - 1) };
			return growth->to.time_us > growth->from.time_us;
		}
		earlier_high = MAX(earlier_high, trend->highs[from]);
	}
	return false;
}
