/* SPDX-License-Identifier: MIT */
/* Totals by name for a recorder that never stops: no count falls, and few names are kept. */
#pragma once

#include "analysis/summary.h"

#define METRICS_PROGRAMS 200
#define METRICS_CRASHING_PROGRAMS 50 /* further places, for those that crash or loop */
#define METRICS_OTHER "(other)"
#define METRICS_NAME_BYTES 128

struct metrics_group {
	struct group group;
	int64_t exits_by_cause[CAUSE_COUNT];
	int64_t exits_unexplained; /* with no Cause */
	int64_t loop_runs;
	int64_t loop_runs_found; /* by the detector, whose figure can fall as it forgets */
	int64_t loop_runs_before;
};

struct metrics {
	const struct summary *summary;
	struct group_table groups; /* of struct metrics_group */
};

/* After the summary has been attached, whose loop detector it shares. */
void metrics_attach(struct metrics *metrics, struct feed *feed, const struct summary *summary);
void metrics_free(struct metrics *metrics);
