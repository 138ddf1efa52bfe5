/* SPDX-License-Identifier: MIT */
/* Crash loops, crashes and leaks, as data: the same for a report as for the recorder's summary. */
#pragma once

#include "analysis/crashes.h"
#include "analysis/feed.h"
#include "analysis/leak_watch.h"
#include "model/filter.h"

enum finding_kind {
	FINDING_LOOP,
	FINDING_OOM,
	FINDING_CRASH,
	FINDING_LEAK, /* of a process's memory */
	FINDING_OTHER_LEAK,
	FINDING_KINDS,
};

/* It points into its findings. */
struct finding {
	enum finding_kind kind;
	const struct identity *identity;
	bool in_loop; /* crashes that a loop's finding already tells of */
	union {
		const struct crash_loop *loop;
		const struct crash_group *crashes; /* for FINDING_OOM too */
		const struct leak *leak;	   /* for FINDING_OTHER_LEAK too */
	};
};

static inline bool finding_kind_is_leak(enum finding_kind kind)
{
	return kind == FINDING_LEAK || kind == FINDING_OTHER_LEAK;
}

struct findings_config {
	const struct filter *filter; /* or NULL */
	bool only_loops;
	size_t max_crashers; /* 0 for no limit */
};

struct findings {
	struct findings_config config;
	const struct coverage *coverage;
	struct loops *loop_detector;
	int64_t new_loop_runs; /* what loops_add() made of the latest row */

	/* Complete after findings_finish() */
	struct loop_list loops;
	struct crashes crashes;
	struct leak_watch leaks;
	struct finding *at; /* by kind, the worst first */
	size_t count;
};

void findings_attach(struct findings *findings, struct feed *feed, struct findings_config config);
/* Once, after the last sample. */
void findings_finish(struct findings *findings);
void findings_free(struct findings *findings);

/* The commonest first. */
const struct place *finding_places(const struct finding *finding, size_t *count);
