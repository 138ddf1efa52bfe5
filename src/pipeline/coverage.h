/* SPDX-License-Identifier: MIT */
/* How complete a recording is: its samples, gaps, lost exits and problems. */
#pragma once

#include "model/source.h"
#include "pipeline/range_cursor.h"

#define SPACING_BINS 256

struct coverage {
	const struct source *source;
	int64_t samples;
	int64_t exits;
	int64_t crashes;
	int64_t missing_stacks; /* in runs that take stacks */
	int64_t runs;
	int64_t first_us; /* UNKNOWN if there is no row */
	int64_t last_us;
	int64_t recorded_us; /* less the time between runs */
	char kernel[72];
	uint64_t problems;	  /* that the rows show */
	uint64_t source_problems; /* that the source had found before its latest sample */

	/* The latest sample */
	int64_t live;
	int64_t sample_us;   /* its latest process row; UNKNOWN if it has none */
	int64_t previous_us; /* `sample_us` of the previous sample, or the run's start */

	/* Private to coverage.c */
	uint64_t measured_by_all; /* of the runs before this one */
	uint64_t measured_by_any;
	int64_t lost;
	bool has_machine_row; /* in the latest sample */
	bool any_name;
	bool any_exit_parent;
	struct {
		bool begun;
		bool ended;
		bool led_in; /* the time range begins after the run did */
		uint64_t measured;
		int64_t lost;
		int64_t lost_before; /* exits lost before the time range */
		int64_t kernel_rows;
		int64_t deadlock_rows;
		int64_t sample;
		int64_t live_us; /* of the first row of `sample`, unless that was an exit */
		int64_t reached_us;
	} run;
	struct {
		int64_t count;
		int64_t total_us;
	} spacings[SPACING_BINS]; /* a histogram of sample intervals, four bins per doubling */
	int64_t longest_us;
	int64_t longest_at_us;
};

struct pace {
	int64_t interval_us; /* UNKNOWN with fewer than two samples */
	int64_t gaps;
	int64_t longest_gap_us;
	int64_t longest_gap_at_us;
};

void coverage_init(struct coverage *coverage, const struct source *source);
/* `before` is NULL unless the run has rows before the time range. */
void coverage_begin_sample(struct coverage *coverage, bool new_run, const struct lead_in *before);
/* A `late` row is within the time range, but came with a sample after the range. */
void coverage_add(struct coverage *coverage, const struct row *row, bool late);
void coverage_end_sample(struct coverage *coverage);

/* Takes a row from after the time range, in a run that has rows within the range. */
void coverage_add_later(struct coverage *coverage, const struct row *row,
			const struct range_cursor *cursor);

/* The recording's problems so far, as bits of problems.def. */
uint64_t coverage_problems(const struct coverage *coverage);

/* The bits of Measured that every run has, and that any has. */
uint64_t coverage_all(const struct coverage *coverage);
uint64_t coverage_any(const struct coverage *coverage);

/* Exits that have no row; UNKNOWN if no row says. */
int64_t coverage_lost(const struct coverage *coverage);

struct pace coverage_pace(const struct coverage *coverage);

/* An amount in the latest sample as a rate, and as a share of one CPU. 0 with no sample before. */
double coverage_per_second(const struct coverage *coverage, int64_t amount);
double coverage_cpu_percent(const struct coverage *coverage, int64_t cpu_ns);
