// SPDX-License-Identifier: MIT
#include "analysis/coverage.h"

#include <math.h>
#include <stdio.h>

#include "model/stack.h"

#define GAP_FACTOR 1.75
#define MIN_GAP_US 50000 /* less is the scheduler's doing */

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
		coverage->lacks |= is_unfinished(coverage) ? HAS_END : 0;
	}
	coverage->run.begun = coverage->run.ended = coverage->run.led_in = false;
	coverage->run.sample = coverage->run.kernel_rows = coverage->run.lost_before = 0;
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

static void lead_in(struct coverage *coverage, const struct lead_in *before)
{
	/* Before there were machine rows, no run left any rows out. */
	coverage->run.begun = before->has_head || before->machine.event != EVENT_MACHINE;
	coverage->run.led_in = true;
	coverage->run.sample = before->sample;
	coverage->run.lost_before = MAX(before->lost, 0);
	coverage->previous_us = before->sample_us;
	note_time(coverage, coverage->source->stretch.since_us);
}

void coverage_begin_sample(struct coverage *coverage)
{
	if (known(coverage->sample_us))
		coverage->previous_us = coverage->sample_us;
	coverage->sample_us = UNKNOWN;
	coverage->live = 0;
	coverage->has_machine_row = false;
	if (coverage->source->sample.new_run)
		begin_run(coverage);
	if (coverage->source->sample.lead_in)
		lead_in(coverage, coverage->source->sample.lead_in);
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
	if (row->event != EVENT_EXIT && known(coverage->run.live_us) && passed > 0)
		note_spacing(coverage, MAX(row->time_us - coverage->run.live_us, 0) / passed,
			     coverage->run.live_us);
	coverage->run.sample = row->sample;
	coverage->run.live_us = row->event != EVENT_EXIT ? row->time_us : UNKNOWN;
}

static void note_kernel(struct coverage *coverage, const struct row *row, uint64_t measured)
{
	coverage->run.kernel_rows += row->event == EVENT_KERNEL;
	if ((row->event == EVENT_START || row->event == EVENT_END) && !known(row->taint))
		coverage->lacks |= HAS_TAINT;
	if (row->event == EVENT_END && (measured & HAS_KERNEL_LOG) && coverage->run.begun &&
	    !coverage->run.led_in &&
	    (row->log_lost || row->kernel_reports != coverage->run.kernel_rows))
		coverage->lacks |= HAS_WHOLE_LOG;
}

static void note_mark(struct coverage *coverage, const struct row *row, uint64_t measured)
{
	if (row->kernel)
		snprintf(coverage->kernel, sizeof(coverage->kernel), "%s", row->kernel);
	coverage->has_machine_row |= row->event == EVENT_MACHINE;
	if (row->event == EVENT_MACHINE && !(measured & HAS_LIVE)) {
		note_sample(coverage, row);
		coverage->sample_us = row->time_us;
	}
	if (row->event == EVENT_START) {
		coverage->run.begun = true;
		coverage->previous_us = row->time_us;
	}
	note_kernel(coverage, row, measured);
	if (row->event == EVENT_TIMEOUT || row->end_reason == END_TIMEOUT)
		coverage->lacks |= HAS_NO_TIMEOUT;
	if (row->event != EVENT_END)
		return;
	coverage->run.ended = true;
	if ((measured & WITH_COMMAND) && row->end_reason != END_COMMAND &&
	    row->end_reason != END_TIMEOUT)
		coverage->lacks |= HAS_COMMAND_END;
}

static void note_exit(struct coverage *coverage, const struct row *row)
{
	int64_t how = row->cause == CAUSE_EXIT ? row->exit_code : row->signal;

	if (row->cause == CAUSE_FAULT) /* whose handler may have exited */
		how = MAX(how, row->exit_code);
	coverage->exits++;
	coverage->crashes += row_is_crash(row);
	if (coverage->source->sample.measured & HAS_STACKS)
		coverage->missing_stacks += !row->stack && row_calls_for_stack(row);
	if (known(row->ppid) && (row->parent_comm || !row->ppid))
		coverage->cells_seen |= HAS_PARENTS;
	if (!known(row->cause) || !known(how))
		coverage->lacks |= HAS_CAUSES;
}

static void note_live(struct coverage *coverage, const struct row *row)
{
	coverage->live++;
	coverage->lacks |= known(row->vss_kb) && !known(row->memory.pss) ? HAS_PSS : 0;
	coverage->lacks |= known(row->ppid) ? 0 : HAS_LIVE_PARENTS;
	coverage->lacks |= known(row->read_bytes) && known(row->write_bytes) ? 0 : HAS_IO;
	coverage->lacks |= known(row->wait_ns) ? 0 : HAS_WAIT;
	coverage->lacks |= known(row->zombies) ? 0 : HAS_ZOMBIES;
	coverage->lacks |= known(row->blocked_tid) == known(row->blocked_us) ? 0 : HAS_HANGS;
}

/* What a run says that it records is held against its rows, which may have been edited. */
void coverage_add(struct coverage *coverage, const struct row *row, bool late)
{
	uint64_t measured = coverage->source->sample.measured;

	note_time(coverage, row->time_us);
	if (row_is_process(row)) {
		if (row->sample != coverage->run.sample && !late)
			note_sample(coverage, row);
		if (!late)
			coverage->sample_us = MAX(coverage->sample_us, row->time_us);
		coverage->cells_seen |= *row->comm ? HAS_NAMES : 0;
	} else {
		note_mark(coverage, row, measured);
	}
	if (row->event == EVENT_EXIT)
		note_exit(coverage, row);
	if (row->event == EVENT_LIVE)
		note_live(coverage, row);
	if (measured & HAS_TIMES) {
		coverage->lacks |= coverage->run.begun ? 0 : HAS_START;
		coverage->lacks |= known(row->lost) ? 0 : HAS_EXITS;
		coverage->run.lost = MAX(coverage->run.lost, late ? UNKNOWN : row->lost);
	}
}

void coverage_add_later(struct coverage *coverage, const struct row *row,
			const struct stretch_cursor *cursor)
{
	note_time(coverage, cursor->stretch.until_us);
	coverage->lacks |= HAS_LAST_SAMPLE;
	/* What the first sample after it reports as lost may have died within it. */
	if (cursor->reached_us <= cursor->stretch.until_us)
		coverage->run.lost = MAX(coverage->run.lost, row->lost);
	coverage->run.ended |= row->event == EVENT_END || stretch_cursor_is_over(cursor);
}

void coverage_end_sample(struct coverage *coverage)
{
	coverage->run.measured = coverage->source->sample.measured;
	if (known(coverage->sample_us) && !coverage->has_machine_row)
		coverage->lacks |= HAS_MACHINE;
}

uint64_t coverage_has(const struct coverage *coverage)
{
	uint64_t measured = coverage->measured_by_all & coverage->run.measured;
	uint64_t lacks =
		coverage->lacks | coverage->source->lacks | coverage->source->stretch.lacks;

	if (!coverage->runs) {
		/* Without a row, nothing shows that exits were left out. */
		measured = coverage->source->sample.measured | HAS_EXITS | HAS_CAUSES;
		lacks |= HAS_END;
	}
	if (is_unfinished(coverage))
		lacks |= HAS_END;
	if (coverage_lost(coverage) > 0)
		lacks |= HAS_ALL_EXITS;
	if (coverage_any(coverage) & ONLY_NAMESPACE)
		lacks |= HAS_WHOLE_PROC;
	if (coverage_any(coverage) & WITH_APPROXIMATE_CPU)
		lacks |= HAS_EXACT_CPU;
	if (coverage_any(coverage) & ONLY_FAILURES)
		lacks |= HAS_GOOD_EXITS;
	if ((measured & HAS_LIVE) || coverage->exits || !coverage->samples)
		lacks |= coverage->samples ? HAS_NAMES & ~coverage->cells_seen : HAS_PROCESSES;
	lacks |= coverage->exits ? HAS_PARENTS & ~coverage->cells_seen : 0;
	return (measured | HAS_BY_READING) & ~lacks;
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
	/* Runtime is counted by the tick, so a shorter stretch would show spikes. */
	return (double)amount * US_PER_S /
	       (double)MAX(coverage->sample_us - coverage->previous_us, US_PER_TICK);
}

double coverage_cpu_percent(const struct coverage *coverage, int64_t cpu_ns)
{
	return coverage_per_second(coverage, cpu_ns) * 100 / NS_PER_S;
}
