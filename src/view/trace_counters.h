/* SPDX-License-Identifier: MIT */
/* The trace's counter tracks: of all programs, of the chief ones, and of the machine. */
#pragma once

#include "analysis/group_table.h"
#include "analysis/machine_use.h"
#include "view/trace_event.h"

#define MAX_TRACKS 32 /* of programs, for each measure */

struct counter {
	const struct group *program; /* NULL for the total */
	int64_t shown;
	int64_t now;
};

struct trace_counters {
	struct trace_output *out;
	struct counter_set {
		struct counter at[1 + MAX_TRACKS]; /* the total is first */
		size_t count;
	} of[MEASURE_COUNT];
	struct machine_use machine;
	int64_t machine_shown[MACHINE_MEASURES];
};

void trace_counters_init(struct trace_counters *counters, struct trace_output *out);
void trace_counters_add_machine(struct trace_counters *counters, const struct row *row);

/* After group_table_end_sample(). */
void trace_counters_add_programs(struct trace_counters *counters,
				 const struct group_table *programs);
