/* SPDX-License-Identifier: MIT */
/* What went wrong, as data: the same for a report as for the recorder's summary. */
#pragma once

#include "findings/crashes/crashes.h"
#include "findings/kernel/hangs.h"
#include "findings/kernel/kernel_errors.h"
#include "findings/leaks/leak_watch.h"
#include "findings/limits/limit_watch.h"
#include "findings/loops/failures.h"
#include "findings/survivors.h"
#include "findings/threads/deadlocks.h"
#include "findings/threads/hot_threads.h"
#include "model/filter.h"
#include "pipeline/estimated.h"
#include "pipeline/feed.h"

/* In the order in which someone on call needs them. */
enum finding_kind {
	FINDING_DOWNTIME,
	FINDING_KERNEL,
	FINDING_FAILURE,
	FINDING_DEADLOCK,
	FINDING_HUNG,
	FINDING_TIMED_OUT,
	FINDING_LOOP,
	FINDING_OOM,
	FINDING_CRASH,
	FINDING_LIMIT,
	FINDING_LEAK, /* of a process's memory */
	FINDING_OTHER_LEAK,
	FINDING_LEFTOVER,
	FINDING_HOT,	 /* from here on, nothing need be wrong */
	FINDING_OUTSIDE, /* an OOM kill of a process that is not in the recording, or is filtered
			    out */
	FINDING_KINDS,
};

/* The pointers point into the struct findings that holds this finding. */
struct finding {
	enum finding_kind kind;
	struct identity identity; /* with borrowed texts */
	bool unlisted; /* not printed: another finding covers it, or it is only for rules */
	union {
		const struct hole *hole;
		const struct failure *failure;
		const struct crash_loop *loop;
		const struct crash_group *crashes; /* for FINDING_OOM too */
		const struct leak *leak;	   /* for FINDING_OTHER_LEAK too */
		const struct kernel_error *kernel; /* for FINDING_OUTSIDE too */
		const struct limit *limit;
		const struct hang *hang;
		const struct deadlock *deadlock;
		const struct hot_thread *hot;
		const struct survivor *survivor; /* FINDING_TIMED_OUT and FINDING_LEFTOVER */
	};
	const struct limit *behind; /* the limit that its latest death can be tied to; or NULL */
};

static inline bool finding_kind_is_leak(enum finding_kind kind)
{
	return kind == FINDING_LEAK || kind == FINDING_OTHER_LEAK;
}

struct findings_config {
	const struct filter *filter; /* or NULL */
	bool only_loops;	     /* look only for loops, limits and kernel reports */
	bool keep_apart;	     /* see struct crashes */
	size_t max_crashers;	     /* 0 for no limit */
};

struct findings {
	struct findings_config config;
	struct source *source;
	const struct coverage *coverage;
	const struct namesakes *namesakes;
	struct loops *loop_detector;
	int64_t new_loop_lives; /* what loops_add() returned for the latest row */

	/* Complete after findings_finish() */
	struct downtime downtime;
	struct estimated estimated;
	struct loop_list loops;
	struct failures failures;
	struct crashes crashes;
	struct leak_watch leaks;
	struct limit_watch limits;
	struct kernel_errors kernel;
	struct hangs hangs;
	struct deadlocks deadlocks;
	struct hot_threads hot_threads;
	struct survivors survivors;
	struct finding *at; /* by kind, the worst first */
	size_t count;
};

void findings_attach(struct findings *findings, struct feed *feed, struct findings_config config);
/* Once, after the last sample. */
void findings_finish(struct findings *findings);
void findings_free(struct findings *findings);

/* The finding after `previous` (NULL for the first) whose kind has a bit in `kinds`; or NULL. */
const struct finding *findings_after(const struct findings *findings, uint64_t kinds,
				     const struct finding *previous);

#define for_each_finding(one, findings, kinds)                                           \
	for (const struct finding *(one) = findings_after(findings, kinds, NULL); (one); \
	     (one) = findings_after(findings, kinds, one))

/* How many findings of `kind` were dropped for lack of room. */
int64_t findings_dropped(const struct findings *findings, enum finding_kind kind);

/* Whether any finding has last words, or `with_arguments` a command line. */
bool findings_hold_secrets(const struct findings *findings, bool with_arguments);

/* The chain of the finding's latest process; or NULL. */
const struct chain *finding_chain(const struct finding *finding);

/* The time that a finding covers. Of crashes and kernel reports, only the latest is known. */
struct span finding_span(const struct findings *findings, const struct finding *finding);

/* The Kernel_Stack of a hung or timed-out process; or NULL. */
const char *finding_kernel_stack(const struct finding *finding);

/* The stack that --trace-leaks has found for a leak; or NULL. */
char *finding_leak_stack(const struct finding *finding);

/* The stacks that were taken of its living threads. Never NULL. */
const struct thread_stacks *finding_threads(const struct finding *finding);

/* The finding's crash sites, the commonest first. */
const struct crash_site *finding_sites(const struct finding *finding, size_t *count);
