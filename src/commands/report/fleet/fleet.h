/* SPDX-License-Identifier: MIT */
/* Several hosts' reports as one. Only a report that first showed a finding is kept. */
#pragma once

#include <stdio.h>

#include "commands/report/report.h"

struct host {
	char *name;
	char *kernel;  /* or NULL */
	char *caveats; /* each ends in a newline */
	int64_t samples;
	int64_t exits;
	int64_t lost;
	int64_t recorded_us;
	bool is_all_clear;
	struct report *report; /* or NULL */
};

/* A finding, as its first host had it, and all hosts that have the same. */
struct shared_finding {
	struct finding finding;
	const struct report *report;
	size_t *hosts;
	size_t host_count;
	size_t order; /* of arrival */
	union {	      /* what `finding` points to, with the count of all hosts */
		struct crash_group crashes;
		struct kernel_error kernel;
	};
};

/* All zeroes is empty. */
struct fleet {
	struct host *hosts;
	size_t host_count;
	struct shared_finding **findings; /* by kind, the most widespread first */
	size_t finding_count;
	int64_t dropped_findings;
	struct totals by[GROUPINGS]; /* counters are summed, and a peak is the highest host's */
	int by_id;
	struct phrase filter;
	bool holds_secrets;
	bool holds_arguments;
};

/* Takes over the report. It is NULL if the host has nothing in the time range. */
void fleet_add(struct fleet *fleet, const char *name, struct report *report);
void fleet_finish(struct fleet *fleet);
void fleet_free(struct fleet *fleet);

/* As those in commands/report/print.h */
void fleet_text(const struct fleet *fleet, int64_t top, FILE *out);
void fleet_json(const struct fleet *fleet, int64_t top, FILE *out);
void fleet_html(const struct fleet *fleet, int64_t top, FILE *out);
