/* SPDX-License-Identifier: MIT */
/* Tracing a running process's leak to the code that causes it. docs/memory.md has the method. */
#pragma once

#include "collect/leaks/suspects.h"
#include "collect/threads/look.h"

#define TRACE_NS (10 * NS_PER_S)

enum trace_stage {
	STAGE_COUNTING,
	STAGE_WAITING,
	STAGE_TOUCHES,
};

struct trace_progress {
	enum trace_stage stage;
	int64_t elapsed_ns;
	int64_t blocks_seen;
	int64_t cost_ns;
};

struct trace_request {
	int64_t pid;
	int64_t for_ns;
	struct looker *looker; /* once its cancel_fd is readable, what there is so far is judged */

	/* May be NULL. It must not wait, since the probes would stay meanwhile. */
	void (*on_progress)(const struct trace_progress *progress);
};

struct leak_trace {
	enum trace_result result;
	enum trace_result own_heap; /* TRACE_JAVA_HEAP or the like if it has one; or TRACE_NONE */
	struct suspects sites;	    /* the largest first */
	int64_t explained_percent;  /* of the growth; UNKNOWN if there is neither that nor a site */
	int64_t growth_per_second;  /* bytes */
	int64_t looked_ns;
	int64_t counted_ns;  /* in which the sites took their bytes */
	int64_t waited_ns;   /* after that, for which those stayed */
	int64_t blocks_seen; /* UNKNOWN if no allocator was found */
	int64_t cost_ns;     /* of the process's CPU time */
	bool has_ended;	     /* the process has, or it has called exec */
	struct refusal refusal;
};

/* -ESRCH if there is no such process. Any other error has a `refusal`. Free the trace either way.
 */
int trace_leak(const struct trace_request *request, struct leak_trace *trace);
void leak_trace_free(struct leak_trace *trace);

/* The share of explained_percent that one of the sites has. */
int64_t leak_trace_percent_of(const struct leak_trace *trace, const struct suspect *site);

/* UNKNOWN for page faults. */
int64_t leak_trace_blocks_of(const struct leak_trace *trace, const struct suspect *site);
