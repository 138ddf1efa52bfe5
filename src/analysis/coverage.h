/* SPDX-License-Identifier: MIT */
/* How much of what happened a recording can be trusted to hold. */
#pragma once

#include "model/row.h"

#define SPACING_BINS 256

struct coverage {
	int64_t samples;
	int64_t exits;
	int64_t first_us; /* UNKNOWN if there is no row */
	int64_t last_us;
	int64_t recorded_us; /* less the time between runs */
	int64_t runs;	     /* start rows */
	int64_t unfinished_runs;
	int64_t lost; /* UNKNOWN if no row says */
	bool begins_midway;
	bool exits_unwatched;
	bool pss_missing; /* in a live row of a user process */
	char kernel[72];

	/* The rest is coverage.c's own. */
	bool in_run;
	int64_t run_lost;
	int64_t sample;
	int64_t sample_us;
	int64_t reached_us;
	struct {
		int64_t count;
		int64_t total_us;
	} spacings[SPACING_BINS]; /* four to an octave */
	int64_t longest_us;
	int64_t longest_at_us;
};

struct pace {
	int64_t interval_us; /* UNKNOWN with fewer than two samples */
	int64_t gaps;
	int64_t longest_gap_us;
	int64_t longest_gap_at_us;
};

void coverage_init(struct coverage *coverage);
void coverage_add(struct coverage *coverage, const struct row *row);
void coverage_finish(struct coverage *coverage);
struct pace coverage_pace(const struct coverage *coverage);
