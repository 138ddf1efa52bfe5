/* SPDX-License-Identifier: MIT */
/* The trace's events, and its counter tracks: the total, the busiest programs, and the machine. */
#pragma once

#include "findings/limits/limits.h"
#include "pipeline/coverage.h"
#include "pipeline/group_table.h"
#include "pipeline/resources.h"
#include "text/json.h"

#define MAX_TRACKS 32 /* programs that get a counter track, for each measure */

/* What the Trace Event format calls processes, and a viewer shows as groups of tracks. */
enum section {
	SECTION_COUNTERS = 1,
	SECTION_ENDED,
	SECTION_RUNNING,
	SECTION_MACHINE,
	SECTION_LIMITS,
};

struct trace_output {
	struct json json;
	const struct coverage *coverage;
};

/* Leaves the event open. Times count from the start of the recording. */
void trace_open_event(struct trace_output *out, const char *phase, const char *name,
		      enum section section, int64_t lane, int64_t time_us);

/* Closes the event's "args", which must be open, and then the event. */
void trace_close_event(struct trace_output *out);

/* Lane 0 is the section itself. */
void trace_name_track(struct trace_output *out, enum section section, int64_t lane,
		      const char *name);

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
	} of[PROCESS_MEASURES];
};

void trace_counters_init(struct trace_counters *counters, struct trace_output *out);

/* Call it after each row of the resource. */
void trace_counters_add_resource(struct trace_output *out, struct resource *resource);

/* A slice for each, after limits_finish(). */
void trace_limits(struct trace_output *out, const struct limits *limits);

/* After group_table_end_sample(). */
void trace_counters_add_programs(struct trace_counters *counters,
				 const struct group_table *programs);
