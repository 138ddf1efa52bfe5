/* SPDX-License-Identifier: MIT */
/* One event of the Trace Event Format. */
#pragma once

#include "analysis/coverage.h"
#include "view/json.h"

/* The format's "processes", which a viewer shows as groups of tracks. */
enum section {
	SECTION_COUNTERS = 1,
	SECTION_ENDED,
	SECTION_RUNNING,
	SECTION_MACHINE,
};

struct trace_output {
	struct json json;
	const struct coverage *coverage;
};

/* Leaves the event open. Times count from the start of the recording. */
void trace_open_event(struct trace_output *out, const char *phase, const char *name,
		      enum section section, int64_t lane, int64_t time_us);

/* Closes its "args" too. */
void trace_close_event(struct trace_output *out);

/* Lane 0 is the section itself. */
void trace_name_track(struct trace_output *out, enum section section, int64_t lane,
		      const char *name);
