/* SPDX-License-Identifier: MIT */
/* What --trace-leaks has recorded, kept until the leaks that it is about are known. */
#pragma once

#include "findings/leaks/leaks.h"

/* The first stack row of a trace, which has its largest site. */
struct leak_trace_rows {
	struct leak_trace_rows *next;
	struct identity identity;
	int64_t pid;
	int64_t time_us;
	enum trace_result result;
	char *stack; /* or NULL */
	char *build_ids;
	int64_t percent;
	int64_t sites;
};

/* All zeroes is empty. */
struct leak_traces {
	struct leak_trace_rows *latest;
	size_t count;
};

/* Takes every row. */
void leak_traces_add(struct leak_traces *traces, const struct row *row);

/* The trace of one of the leak's processes, and if there is a choice one with a stack; or NULL. */
const struct leak_trace_rows *leak_traces_find(const struct leak_traces *traces,
					       const struct leak *leak);
void leak_traces_free(struct leak_traces *traces);
