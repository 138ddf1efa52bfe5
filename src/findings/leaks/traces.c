// SPDX-License-Identifier: MIT
#include "findings/leaks/traces.h"

#include <stdlib.h>

#define MAX_TRACES (4 * MAX_LEAKS) /* then the oldest goes, whose leak is shown as not traced */

static void free_from(struct leak_traces *traces, struct leak_trace_rows **link)
{
	while (*link) {
		struct leak_trace_rows *trace = *link;

		*link = trace->next;
		traces->count--;
		identity_free(&trace->identity);
		free(trace->stack);
		free(trace->build_ids);
		free(trace);
	}
}

void leak_traces_add(struct leak_traces *traces, const struct row *row)
{
	struct leak_trace_rows *trace = traces->latest, **link = &traces->latest;
	struct identity identity;

	if (row->kind != ROW_STACK || !known(row->trace_result))
		return;
	if (trace && trace->pid == row->tgid && trace->time_us == row->time_us) {
		trace->sites++;
		return;
	}
	identity = identity_of(row);
	trace = xcalloc(1, sizeof(*trace));
	*trace = (struct leak_trace_rows){ .next = traces->latest,
					   .identity = identity_copy(&identity),
					   .pid = row->tgid,
					   .time_us = row->time_us,
					   .result = (enum trace_result)row->trace_result,
					   .percent = row->leak_percent,
					   .sites = 1 };
	keep_text(&trace->stack, row->stack);
	keep_text(&trace->build_ids, row->build_ids);
	traces->latest = trace;
	if (++traces->count <= MAX_TRACES)
		return;
	while ((*link)->next)
		link = &(*link)->next;
	free_from(traces, link);
}

const struct leak_trace_rows *leak_traces_find(const struct leak_traces *traces,
					       const struct leak *leak)
{
	const struct leak_trace_rows *found = NULL;

	for (const struct leak_trace_rows *trace = traces->latest; trace; trace = trace->next)
		if ((trace->pid == leak->pid || leak->lives > 1) &&
		    trace->time_us >= leak->first_us &&
		    identity_compare(&trace->identity, &leak->identity) == 0 &&
		    (!found || (trace->stack && (!found->stack || trace->pid == leak->pid))))
			found = trace;
	return found;
}

void leak_traces_free(struct leak_traces *traces)
{
	free_from(traces, &traces->latest);
}
