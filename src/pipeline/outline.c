// SPDX-License-Identifier: MIT
#include "pipeline/outline.h"

#include <stdlib.h>

#include "model/kernel_report.h"

struct outline_scan {
	struct outline *outline;
	const struct sample *sample;
	bool counts_each_sample; /* its machine rows have a Row_Count */

	/* The current run. The first three are from its first row that has a Taint. */
	int64_t taint;
	int64_t kernel_reports;
	int64_t log_lost;
	int64_t kernel_rows;
};

/* Only the end row tells whether a kernel report was missed, and it does not tell when. */
static void follow_kernel(struct outline_scan *scan, struct outline_run *run, const struct row *row)
{
	if (!known(scan->taint)) {
		scan->taint = row->taint;
		scan->kernel_reports = MAX(row->kernel_reports, 0);
		scan->log_lost = MAX(row->log_lost, 0);
	}
	scan->kernel_rows += row->kind == ROW_KERNEL;
	if (row->kind != ROW_END)
		return;
	run->problems &= ~KERNEL_LOG_UNCOUNTED;
	if (!known(row->taint))
		run->problems |= NO_TAINT;
	else if (row->log_lost > scan->log_lost ||
		 growth_of(scan->kernel_reports, row->kernel_reports) > scan->kernel_rows ||
		 (!scan->kernel_rows && ((uint64_t)(row->taint & ~scan->taint) & TAINT_ERRORS)))
		run->problems |= KERNEL_LOG_OVERRUN;
}

static int add_row(void *context, const struct row *row)
{
	struct outline_scan *scan = context;
	struct outline_run *run = &scan->outline->runs[scan->outline->run_count - 1];

	run->last_us = MAX(run->last_us, row->time_us);
	if (row_is_process(row))
		return 0;
	follow_kernel(scan, run, row);
	/* Without a Row_Count in each sample, missing rows could be from anywhere in the run. */
	scan->counts_each_sample |= row_opens_sample(row) && known(row->row_count);
	if (scan->sample->after_missing_rows && !scan->counts_each_sample)
		run->problems |= MISSING_ROWS;
	return 0;
}

int outline_read(struct outline *outline, struct source *source)
{
	struct outline_scan scan = { 0 };
	int err;

	*outline = (struct outline){ 0 };
	source->skip.until_us = INT64_MAX;
	while ((err = source->ops->next(source, true)) > 0) {
		if (source->sample.new_run) {
			outline->runs = grow_array(outline->runs, outline->run_count,
						   sizeof(*outline->runs));
			outline->runs[outline->run_count++] =
				(struct outline_run){ .first_us = source->sample.time_us,
						      .problems = KERNEL_LOG_UNCOUNTED };
			scan = (struct outline_scan){ .outline = outline,
						      .sample = &source->sample,
						      .taint = UNKNOWN };
		}
		err = source->ops->read_rows(source, add_row, &scan);
		if (err)
			break;
	}
	outline->may_skip = (source->sample.measured & HAS_TIMES) || !source->clock.steps;
	outline->clock = source->clock;
	source->clock = (struct wall_clock){ 0 };
	return err;
}

void outline_free(struct outline *outline)
{
	free(outline->runs);
	wall_clock_free(&outline->clock);
	*outline = (struct outline){ 0 };
}

/* The first run that does not end before `time_us`; or NULL. */
static const struct outline_run *run_reaching(const struct outline *outline, int64_t time_us)
{
	for (size_t i = 0; i < outline->run_count; i++)
		if (outline->runs[i].last_us >= time_us)
			return &outline->runs[i];
	return NULL;
}

/* A TIME matches within its precision: 03:12 matches a run that began at 03:12:07. */
static void add_occurrence(struct occurrences *found, const struct outline *outline,
			   int64_t time_us, int64_t precision_us)
{
	const struct outline_run *run = run_reaching(outline, time_us);
	bool between_runs = run && time_us + precision_us <= run->first_us;

	if (!run ||
	    (between_runs && (run == outline->runs || (found->count && !found->between_runs))))
		return;
	if (between_runs != found->between_runs)
		*found = (struct occurrences){ .between_runs = between_runs };
	if (found->count < ARRAY_SIZE(found->at_us))
		found->at_us[found->count] = between_runs ? time_us : MAX(time_us, run->first_us);
	found->count++;
}

/* Finds the matches during one setting of the clock. */
static void find_by_clock(struct occurrences *found, const struct outline *outline, size_t index,
			  const struct moment *moment)
{
	const struct clock_setting *setting = &outline->clock.settings[index];
	int64_t end_us = index + 1 < outline->clock.count ? setting[1].since_us
							  : outline_last_us(outline) + 1;
	int64_t time_us = moment->us - setting->offset_us -
			  (moment->kind == MOMENT_UNIX ? 0 : setting->zone_us);
	int64_t earliest_us = setting->since_us - moment->precision_us + 1;

	if (moment->kind == MOMENT_TIME_OF_DAY)
		time_us -= floor_to(time_us - earliest_us, DAY_US);
	for (; time_us >= earliest_us && time_us < end_us; time_us += DAY_US) {
		int64_t late_us = MAX(setting->since_us - time_us, 0);

		/* A minute that began under the previous setting must not match twice. */
		if (!late_us || !found->count ||
		    found->at_us[MIN(found->count, 2) - 1] + moment->precision_us <
			    setting->since_us)
			add_occurrence(found, outline, time_us + late_us,
				       moment->precision_us - late_us);
		if (moment->kind != MOMENT_TIME_OF_DAY)
			break;
	}
}

struct occurrences outline_find(const struct outline *outline, const struct moment *moment)
{
	struct occurrences found = { 0 };

	if (!outline->run_count)
		return found;
	if (moment->kind == MOMENT_FROM_START)
		add_occurrence(&found, outline, outline_first_us(outline) + moment->us, 1);
	else if (moment->kind == MOMENT_FROM_END)
		add_occurrence(&found, outline, outline_last_us(outline) - moment->us, 1);
	else
		for (size_t i = 0; i < outline->clock.count; i++)
			find_by_clock(&found, outline, i, moment);
	return found;
}

/* A time of day belongs to the day on which it is nearest to the recording. */
bool outline_begins_after(const struct outline *outline, const struct moment *moment)
{
	const struct clock_setting setting =
		wall_clock_setting(&outline->clock, outline_first_us(outline));
	int64_t length_us = outline_last_us(outline) - outline_first_us(outline);
	int64_t early_us = outline_first_us(outline) + setting.offset_us +
			   (moment->kind == MOMENT_UNIX ? 0 : setting.zone_us) - moment->us;

	if (moment->kind == MOMENT_FROM_START || moment->kind == MOMENT_FROM_END)
		return moment->kind == MOMENT_FROM_END;
	if (moment->kind != MOMENT_TIME_OF_DAY)
		return early_us > 0;
	return early_us - floor_to(early_us, DAY_US) <= (DAY_US - length_us) / 2;
}

static uint64_t problems_if_cut_at(const struct outline *outline, int64_t time_us)
{
	const struct outline_run *run = run_reaching(outline, time_us);

	return run && run->first_us < time_us ? run->problems : 0;
}

struct time_range outline_range(const struct outline *outline, int64_t since_us, int64_t until_us)
{
	struct time_range range = {
		.since_us = since_us > outline_first_us(outline) ? since_us : 0,
		.until_us = until_us < outline_last_us(outline) ? until_us : 0,
	};

	range.problems = problems_if_cut_at(outline, range.since_us) |
			 problems_if_cut_at(outline, range.until_us);
	return range;
}
