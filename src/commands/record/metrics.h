/* SPDX-License-Identifier: MIT */
/* Totals by name for --prometheus. No counter ever falls, and the number of names is bounded. */
#pragma once

#include "commands/record/summary.h"
#include "pipeline/resources.h"

#define METRICS_PROGRAMS 200
#define METRICS_CRASHING_PROGRAMS 50 /* further names, for programs that crash or loop */
#define METRICS_OTHER "(other)"
#define METRICS_NAME_BYTES 128

struct metrics_group {
	struct group group;
	int64_t exits_by_cause[CAUSE_COUNT];
	int64_t exits_unexplained; /* with no Cause */
	int64_t oom_kills;
	int64_t loop_lives;
};

enum metrics_table {
	METRICS_BY_COMM,
	METRICS_BY_PROGRAM, /* qualified by their service */
	METRICS_TABLES,
};

struct metrics {
	const struct summary *summary;
	struct group_table tables[METRICS_TABLES]; /* of struct metrics_group */
	struct resources resources;
	int64_t blocked_us; /* the longest Blocked_Time in the latest sample */
};

/* Call after summary_attach() with at least SUMMARY_LOOPS. */
void metrics_attach(struct metrics *metrics, struct feed *feed, const struct summary *summary);
void metrics_free(struct metrics *metrics);
