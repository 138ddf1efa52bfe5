/* SPDX-License-Identifier: MIT */
/* All that `report` and `check` know of a source, from one pass over it. */
#pragma once

#include "commands/reading.h"
#include "commands/report/html/plot.h"
#include "commands/report/program.h"
#include "commands/report/usage.h"
#include "findings/findings.h"
#include "findings/pressure/pressure.h"
#include "model/filter.h"
#include "pipeline/feed.h"
#include "pipeline/groupings.h"
#include "pipeline/thread_totals.h"

struct report_config {
	struct filter filter; /* borrowed */
	int by;		      /* enum grouping_id, of the table that is shown or judged */
	uint64_t also_by;     /* a bit for each further grouping whose totals are wanted */
	bool for_rules;
	bool is_redacted;
	bool plot;
	bool to_compare;
	bool with_curves;   /* of the usages */
	char *const *paths; /* the recording's, for the command shown under a finding */
	size_t path_count;
};

/* The totals by one grouping. */
struct totals {
	struct group_table groups; /* of struct program */
	struct program **programs; /* the busiest first */
	size_t count;
};

/* Sets `programs` and `count`. */
void totals_sort(struct totals *totals);
void totals_free(struct totals *totals);

struct report {
	struct report_config config;
	struct words files; /* the copy that `config.paths` points to */
	struct feed feed;   /* with the coverage */
	uint64_t problems;

	struct totals by[GROUPINGS]; /* empty unless the config asks for that grouping */
	struct totals *totals;	     /* the one for `config.by` */
	int64_t peak_pss_us;	     /* when the total PSS peaked */
	struct plot plot;
	struct usages usages; /* with `to_compare` */
	struct thread_totals threads;
	bool by_thread; /* the threads are the table; `config.by` is then BY_PROGRAM */

	/* With `for_rules`: the peaks that programs had before an exec */
	struct group_table before_exec;
	struct findings findings;

	/* Unfiltered. `attributed_ns` and `pressure` are not kept `for_rules`. */
	struct resources resources;
	int64_t attributed_ns; /* the processes' CPU time, from one machine row to the next */
	struct pressure pressure;
};

/* Reads the source to its end. The report uses the source's clock, so keep the source open. */
int report_read(struct report **report, struct source *source, const struct report_config *config);
void report_free(struct report *report);

/* Free the report with report_close(), which closes its source too. */
int report_open(struct report **report, struct recording *recording,
		const struct report_config *config);
void report_close(struct report *report);

static inline const struct coverage *report_coverage(const struct report *report)
{
	return &report->feed.coverage;
}

/* Counts for one program or for all; UNKNOWN if the recording cannot give them. */
int64_t report_exits(const struct report *report, int64_t exits);
int64_t report_crashes(const struct report *report, const struct group *group);

static inline const struct grouping *report_grouping(const struct report *report)
{
	return &groupings[report->config.by];
}

/* The machine's busy time less that of the processes; UNKNOWN unless all were recorded. */
int64_t report_unattributed_ns(const struct report *report);
