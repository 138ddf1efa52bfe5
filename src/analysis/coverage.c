// SPDX-License-Identifier: MIT
#include "analysis/coverage.h"

#include <math.h>
#include <stdio.h>

#define GAP_FACTOR 1.75
#define MIN_GAP_US 50000 /* less is the scheduler's doing */

void coverage_init(struct coverage *coverage)
{
	*coverage = (struct coverage){
		.first_us = UNKNOWN,
		.last_us = UNKNOWN,
		.lost = UNKNOWN,
		.run_lost = UNKNOWN,
		.sample_us = UNKNOWN,
		.reached_us = UNKNOWN,
	};
}

void coverage_finish(struct coverage *coverage)
{
	coverage->unfinished_runs += coverage->in_run;
	coverage->lost = add_known(coverage->lost, coverage->run_lost);
	coverage->in_run = false;
	coverage->run_lost = coverage->sample_us = coverage->reached_us = UNKNOWN;
	coverage->sample = 0;
}

static void note_spacing(struct coverage *coverage, int64_t us, int64_t at_us)
{
	size_t bin = (size_t)(4 * log2((double)us + 1)) % SPACING_BINS;

	coverage->spacings[bin].count++;
	coverage->spacings[bin].total_us = add_known(coverage->spacings[bin].total_us, us);
	if (us > coverage->longest_us) {
		coverage->longest_us = us;
		coverage->longest_at_us = at_us;
	}
}

/* A sample in which no process matched has no rows, but its number is used. */
static void note_sample(struct coverage *coverage, const struct row *row)
{
	int64_t passed = row->sample - coverage->sample;

	if (!coverage->sample && !coverage->in_run)
		passed = 1;
	coverage->samples = add_known(coverage->samples, passed);
	if (row->event == EVENT_LIVE && known(coverage->sample_us) && passed > 0)
		note_spacing(coverage, MAX(row->time_us - coverage->sample_us, 0) / passed,
			     coverage->sample_us);
	coverage->sample = row->sample;
	coverage->sample_us = row->event == EVENT_LIVE ? row->time_us : UNKNOWN;
}

static void note_time(struct coverage *coverage, int64_t time_us)
{
	if (!known(coverage->first_us))
		coverage->first_us = time_us;
	coverage->last_us = MAX(coverage->last_us, time_us);
	if (known(coverage->reached_us) && time_us > coverage->reached_us)
		coverage->recorded_us =
			add_known(coverage->recorded_us, time_us - coverage->reached_us);
	coverage->reached_us = MAX(coverage->reached_us, time_us);
}

void coverage_add(struct coverage *coverage, const struct row *row)
{
	bool extended = row->event >= EVENT_START || known(row->start_us);

	if (row->event == EVENT_START) {
		coverage_finish(coverage);
		coverage->runs++;
	} else if (row->event != EVENT_END && row->sample != coverage->sample) {
		note_sample(coverage, row);
	}
	if (extended) {
		coverage->begins_midway |= !coverage->in_run && row->event != EVENT_START;
		coverage->in_run = row->event != EVENT_END;
		coverage->exits_unwatched |= !known(row->lost);
		coverage->run_lost = MAX(coverage->run_lost, row->lost);
	}
	if (row->kernel)
		snprintf(coverage->kernel, sizeof(coverage->kernel), "%s", row->kernel);
	coverage->exits += row->event == EVENT_EXIT;
	coverage->pss_missing |=
		row->event == EVENT_LIVE && !known(row->memory.pss) && known(row->vss_kb);
	note_time(coverage, row->time_us);
}

/* The usual spacing is the upper quartile, since extra samples and the closing one come early. */
struct pace coverage_pace(const struct coverage *coverage)
{
	struct pace pace = { UNKNOWN, 0, coverage->longest_us, coverage->longest_at_us };
	int64_t total = 0, seen = 0;

	for (size_t i = 0; i < SPACING_BINS; i++)
		total += coverage->spacings[i].count;
	for (size_t i = 0; i < SPACING_BINS; i++) {
		int64_t count = coverage->spacings[i].count;
		int64_t mean_us = coverage->spacings[i].total_us / MAX(count, 1);

		seen += count;
		if (count && !known(pace.interval_us) && seen * 4 >= total * 3)
			pace.interval_us = mean_us;
		else if (known(pace.interval_us) && mean_us - pace.interval_us > MIN_GAP_US &&
			 (double)mean_us > GAP_FACTOR * (double)pace.interval_us)
			pace.gaps += count;
	}
	return pace;
}
