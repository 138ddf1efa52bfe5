// SPDX-License-Identifier: MIT
#include "pipeline/coverage.h"

#include <math.h>
#include <stdio.h>

#include "model/stack.h"

#define GAP_FACTOR 1.75
#define MIN_GAP_US 50000 /* a shorter delay is scheduling jitter */

void coverage_init(struct coverage *coverage, const struct source *source)
{
	*coverage = (struct coverage){
		.source = source,
		.first_us = UNKNOWN,
		.last_us = UNKNOWN,
		.sample_us = UNKNOWN,
		.measured_by_all = ~UINT64_C(0),
		.lost = UNKNOWN,
		.run.lost = UNKNOWN,
	};
}

static bool is_unfinished(const struct coverage *coverage)
{
	return (coverage->run.measured & HAS_TIMES) && !coverage->run.ended;
}

static void begin_run(struct coverage *coverage)
{
	if (coverage->runs++) {
		coverage->measured_by_all &= coverage->run.measured;
		coverage->measured_by_any |= coverage->run.measured;
		coverage->lost = coverage_lost(coverage);
		coverage->problems |= is_unfinished(coverage) ? NO_END_ROW : 0;
	}
	coverage->run.begun = coverage->run.ended = coverage->run.led_in = false;
	coverage->run.sample = coverage->run.kernel_rows = coverage->run.deadlock_rows =
		coverage->run.lost_before = 0;
	coverage->run.lost = coverage->run.live_us = coverage->run.reached_us = UNKNOWN;
	coverage->previous_us = UNKNOWN;
}

static void note_time(struct coverage *coverage, int64_t time_us)
{
	int64_t reached_us = coverage->run.reached_us;

	if (!known(coverage->first_us))
		coverage->first_us = time_us;
	coverage->last_us = MAX(coverage->last_us, time_us);
	if (known(reached_us) && time_us > reached_us)
		coverage->recorded_us = add_known(coverage->recorded_us, time_us - reached_us);
	coverage->run.reached_us = MAX(reached_us, time_us);
}

static void apply_lead_in(struct coverage *coverage, const struct lead_in *before)
{
	/* A format without machine rows never leaves rows out, so it needs no start row here. */
	coverage->run.begun = before->has_head || !before->has_opening_row;
	coverage->run.led_in = true;
	coverage->run.sample = before->sample;
	coverage->run.lost_before = MAX(before->lost, 0);
	coverage->previous_us = before->sample_us;
	note_time(coverage, coverage->source->range.since_us);
}

void coverage_begin_sample(struct coverage *coverage, bool new_run, const struct lead_in *before)
{
	if (known(coverage->sample_us))
		coverage->previous_us = coverage->sample_us;
	coverage->sample_us = UNKNOWN;
	coverage->live = 0;
	coverage->has_machine_row = false;
	if (new_run)
		begin_run(coverage);
	if (new_run && before)
		apply_lead_in(coverage, before);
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
	int64_t passed = row->sample - coverage->run.sample;

	if (coverage->source->sample.after_missing_rows ||
	    (!coverage->run.sample && !coverage->run.begun))
		passed = 1;
	coverage->samples = add_known(coverage->samples, passed);
	if (row->kind != ROW_EXIT && known(coverage->run.live_us) && passed > 0)
		note_spacing(coverage, MAX(row->time_us - coverage->run.live_us, 0) / passed,
			     coverage->run.live_us);
	coverage->run.sample = row->sample;
	coverage->run.live_us = row->kind != ROW_EXIT ? row->time_us : UNKNOWN;
}

static void note_kernel(struct coverage *coverage, const struct row *row, uint64_t measured)
{
	coverage->run.kernel_rows += row->kind == ROW_KERNEL;
	if ((row->kind == ROW_START || row->kind == ROW_END) && !known(row->taint))
		coverage->problems |= NO_TAINT;
	coverage->problems |= row->hung_task_warnings ? 0 : HUNG_TASKS_UNREPORTED;
	if (row->end_reason == END_CUT && !known(row->log_lost))
		coverage->problems |= KERNEL_LOG_UNCOUNTED;
	else if (row->kind == ROW_END && (measured & HAS_KERNEL_LOG) && coverage->run.begun &&
		 !coverage->run.led_in &&
		 (row->log_lost || row->kernel_reports != coverage->run.kernel_rows))
		coverage->problems |= KERNEL_LOG_OVERRUN;
}

static void note_deadlocks(struct coverage *coverage, const struct row *row)
{
	coverage->run.deadlock_rows += known(row->deadlock_tid);
	coverage->problems |= row->missed_checks > 0 ? MISSED_DEADLOCK_CHECKS : 0;
	if (coverage->run.begun && !coverage->run.led_in &&
	    row->deadlock_rows > coverage->run.deadlock_rows)
		coverage->problems |= MISSING_ROWS;
}

static void note_mark(struct coverage *coverage, const struct row *row, uint64_t measured)
{
	if (row->kernel)
		snprintf(coverage->kernel, sizeof(coverage->kernel), "%s", row->kernel);
	coverage->has_machine_row |= row_opens_sample(row);
	if (row_opens_sample(row) && !(measured & HAS_LIVE)) {
		note_sample(coverage, row);
		coverage->sample_us = row->time_us;
	}
	if (row->kind == ROW_START) {
		coverage->run.begun = true;
		coverage->run.sample = measured & WITH_LEAD_IN ? 1 : 0;
		coverage->previous_us = row->time_us;
	}
	note_kernel(coverage, row, measured);
	note_deadlocks(coverage, row);
	if (row->kind == ROW_TIMEOUT || row->end_reason == END_TIMEOUT)
		coverage->problems |= COMMAND_TIMED_OUT;
	if (row->kind != ROW_END)
		return;
	coverage->run.ended = true;
	if (row->end_reason == END_CUT)
		coverage->problems |= ENDS_AFTER_RANGE;
	else if ((measured & WITH_COMMAND) && row->end_reason != END_COMMAND &&
		 row->end_reason != END_TIMEOUT)
		coverage->problems |= COMMAND_UNFINISHED;
}

static void note_exit(struct coverage *coverage, const struct row *row)
{
	int64_t status = row->cause == CAUSE_EXIT ? row->exit_code : row->signal;

	if (row->cause == CAUSE_FAULT) /* the signal handler may have called exit() */
		status = MAX(status, row->exit_code);
	coverage->exits++;
	coverage->crashes += row_is_crash(row);
	if (coverage->source->sample.measured & HAS_STACKS)
		coverage->missing_stacks += !row->stack && row_calls_for_stack(row);
	coverage->any_exit_parent |= known(row->ppid) && (row->parent_comm || !row->ppid);
	if (!known(row->cause) || !known(status))
		coverage->problems |= NO_CAUSES;
}

static void note_live(struct coverage *coverage, const struct row *row)
{
	coverage->live++;
	coverage->problems |= known(row->vss_kb) && !known(row->memory.pss) ? NO_PSS : 0;
	coverage->problems |= known(row->ppid) ? 0 : NO_LIVE_PARENTS;
	coverage->problems |= known(row->read_bytes) && known(row->write_bytes) ? 0 : NO_IO;
	coverage->problems |= known(row->wait_ns) ? 0 : NO_WAIT;
	coverage->problems |=
		known(row->open_files) == known(row->max_open_files) ? 0 : INCOMPLETE_LIMITS;
	coverage->problems |= known(row->zombies) ? 0 : NO_ZOMBIES;
	coverage->problems |= known(row->blocked_tid) == known(row->blocked_us) ? 0 : NO_HANGS;
}

/* A limit can be judged only beside what was used of it. */
static void note_resource(struct coverage *coverage, const struct row *row)
{
	bool has_memory_limit = known(MAX(row->memory_max, row->memory_high));

	if (row->kind == ROW_FS && !known(row->size_kb))
		coverage->problems |= UNREAD_FILE_SYSTEM;
	if (!row->name || known(row->quota_us) != known(row->throttled_us) ||
	    has_memory_limit != known(row->max_events) ||
	    known(row->pids_max) != known(row->refused_forks) ||
	    known(row->size_kb) != known(row->available_kb) ||
	    known(row->inodes) != known(row->free_inodes))
		coverage->problems |= INCOMPLETE_LIMITS;
}

/* Checks the rows themselves and not just Measured, since a file may have been edited. */
void coverage_add(struct coverage *coverage, const struct row *row, bool late)
{
	uint64_t measured = coverage->source->sample.measured;

	note_time(coverage, row->time_us);
	if (row_is_process(row)) {
		if (row->sample != coverage->run.sample && !late)
			note_sample(coverage, row);
		if (!late)
			coverage->sample_us = MAX(coverage->sample_us, row->time_us);
		coverage->any_name |= *row->comm != '\0';
	} else if (row_is_named_resource(row)) {
		note_resource(coverage, row);
	} else {
		note_mark(coverage, row, measured);
	}
	if (row->kind == ROW_EXIT)
		note_exit(coverage, row);
	if (row->kind == ROW_LIVE)
		note_live(coverage, row);
	if (measured & HAS_TIMES) {
		coverage->problems |= coverage->run.begun ? 0 : NO_START_ROW;
		coverage->problems |= known(row->lost) ? 0 : NO_EXITS;
		coverage->run.lost = MAX(coverage->run.lost, late ? UNKNOWN : row->lost);
	}
}

void coverage_add_later(struct coverage *coverage, const struct row *row,
			const struct range_cursor *cursor)
{
	note_time(coverage, cursor->range.until_us);
	coverage->problems |= ENDS_AFTER_RANGE;
	/* Exits lost by the first sample after the time range may be from within it. */
	if (cursor->reached_us <= cursor->range.until_us)
		coverage->run.lost = MAX(coverage->run.lost, row->lost);
	coverage->run.ended |= row->kind == ROW_END || range_cursor_is_over(cursor);
}

void coverage_end_sample(struct coverage *coverage)
{
	coverage->run.measured = coverage->source->sample.measured;
	coverage->live += coverage->source->sample.left_out;
	if (known(coverage->sample_us) && !coverage->has_machine_row)
		coverage->problems |= NO_MACHINE_ROWS;
}

uint64_t coverage_problems(const struct coverage *coverage)
{
	const struct source *source = coverage->source;
	uint64_t measured = coverage_all(coverage);
	uint64_t problems = coverage->problems | coverage->source_problems |
			    source->sample.problems | source->range.problems |
			    problems_from_measured(~measured, coverage_any(coverage));

	if (!coverage->runs || is_unfinished(coverage))
		problems |= NO_END_ROW;
	if (coverage_lost(coverage) > 0)
		problems |= LOST_EXITS;
	if (!coverage->samples)
		problems |= NO_PROCESSES;
	else if (((measured & HAS_LIVE) || coverage->exits) && !coverage->any_name)
		problems |= NO_NAMES;
	/* A command that has ended by itself was not stuck, however short it was. */
	if (coverage->recorded_us < DEADLOCK_NS / NS_PER_US && !(measured & ONLY_COMMAND))
		problems |= TOO_SHORT_FOR_DEADLOCKS;
	if (coverage->exits && !coverage->any_exit_parent)
		problems |= NO_EXIT_PARENTS;
	return problems;
}

uint64_t coverage_all(const struct coverage *coverage)
{
	/* Without a row, nothing shows that exits were left out. */
	if (!coverage->runs)
		return coverage->source->sample.measured | HAS_EXITS | HAS_CAUSES;
	return coverage->measured_by_all & coverage->run.measured;
}

uint64_t coverage_any(const struct coverage *coverage)
{
	return coverage->measured_by_any | coverage->run.measured;
}

int64_t coverage_lost(const struct coverage *coverage)
{
	return add_known(coverage->lost, growth_of(coverage->run.lost_before, coverage->run.lost));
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

double coverage_per_second(const struct coverage *coverage, int64_t amount)
{
	if (!known(coverage->previous_us) || !known(amount))
		return 0;
	/* Runtime is counted by the tick, so a shorter interval would show spikes. */
	return (double)amount * US_PER_S /
	       (double)MAX(coverage->sample_us - coverage->previous_us, US_PER_TICK);
}

double coverage_cpu_percent(const struct coverage *coverage, int64_t cpu_ns)
{
	return coverage_per_second(coverage, cpu_ns) * 100 / NS_PER_S;
}
