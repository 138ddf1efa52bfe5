// SPDX-License-Identifier: MIT
#include "collect/leaks/trace.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "collect/leaks/blocks.h"
#include "collect/leaks/touches.h"
#include "collect/leaks/watch.h"

#define SHORT_WAIT_NS                                                              \
	(2 * NS_PER_S) /* then the blocks are also read, to see if they are in use \
			*/
#define LEAST_WAIT_NS (10 * NS_PER_MS)
#define LEAST_LOOK_NS (500 * NS_PER_MS)
#define CLEAR_GROWTH_BYTES (512 << 10) /* in the whole look */
#define MOST 0.5

/* What the watch of the allocator has found. */
struct evidence {
	struct census census;
	struct block_sample sample;
	struct circumstances process;
	double stayed_bytes; /* before any was judged, but without the runtime's own */
};

static double seconds(int64_t ns)
{
	return (double)MAX(ns, 1) / NS_PER_S;
}

static enum trace_result own_heap_of(enum runtime runtime)
{
	static const enum trace_result heaps[] = {
		[RUNTIME_NONE] = TRACE_NONE,	  [RUNTIME_PYTHON] = TRACE_NONE,
		[RUNTIME_GO] = TRACE_GO_HEAP,	  [RUNTIME_V8] = TRACE_V8_HEAP,
		[RUNTIME_JAVA] = TRACE_JAVA_HEAP,
	};

	return heaps[runtime];
}

/* If the budget has ended the watch early, the process's growth is followed for the rest. */
static void look_on(struct tracing *tracing, struct evidence *evidence, struct leak_trace *trace)
{
	const struct census *census = &evidence->census;
	struct circumstances *process = &evidence->process;
	struct growth_rate growth;

	trace->counted_ns = census_judged_until_ns(census) - census->began_ns;
	trace->waited_ns = census->watched_until_ns - census_judged_until_ns(census);
	process->was_wait_short = trace->waited_ns < SHORT_WAIT_NS;
	if (process->was_wait_short)
		blocks_read(tracing, &evidence->sample);
	while (tracing_wait(tracing, census->began_ns + tracing->request->for_ns))
		;
	if (process->was_wait_short && !tracing->has_ended)
		blocks_reread(tracing, &evidence->sample);
	trace->looked_ns = tracing_now_ns() - census->began_ns;

	growth = memory_history_growth(&tracing->history);
	trace->growth_per_second = llround(growth.memory);
	process->growth = growth.memory;
	process->address_growth = growth.addresses;
	process->counted_seconds = seconds(trace->counted_ns);
	process->looked_seconds = seconds(trace->looked_ns);
	process->has_own_heap = trace->own_heap != TRACE_NONE;
}

/* Python takes its objects with malloc(), and a Go program's C code is in the runtime's file. */
static bool is_programs_own(const struct suspect *suspect, const void *context)
{
	const enum runtime *runtime = context;

	return !suspect->is_runtime ||
	       (!suspect->is_mmap && (*runtime == RUNTIME_PYTHON || *runtime == RUNTIME_GO));
}

static void judge_blocks(struct tracing *tracing, struct evidence *evidence, struct suspects *sites)
{
	census_find_turnover(&evidence->census);
	blocks_name(tracing, &evidence->census, sites);
	suspects_filter(sites, is_programs_own, &tracing->allocator.runtime);
	/* One block that grows, such as a vector's, is for the page faults to find. */
	for (size_t i = 0; i < sites->count; i++)
		evidence->stayed_bytes += sites->at[i].blocks >= 2 ? sites->at[i].bytes : 0;
	suspects_judge_blocks(sites, &evidence->process);
}

static bool judge_touches(struct tracing *tracing, struct evidence *evidence,
			  struct leak_trace *trace)
{
	struct circumstances *process = &evidence->process;
	int64_t for_ns;

	if (tracing->is_cancelled || tracing->has_ended || !touches_can_tell(&tracing->allocator))
		return false;
	trace->sites.are_touches = true;
	for_ns = touches_sample(tracing, process->growth, &trace->sites);
	suspects_judge_touches(&trace->sites);
	if (!trace->sites.count)
		return false;
	trace->counted_ns = for_ns;
	trace->waited_ns = UNKNOWN;
	process->counted_seconds = seconds(for_ns);
	process->slowdown = 1;
	return true;
}

static enum trace_result judge(struct tracing *tracing, struct evidence *evidence,
			       struct leak_trace *trace)
{
	const struct circumstances *process = &evidence->process;
	double grown_bytes = process->growth * process->looked_seconds;
	bool has_grown = grown_bytes >= CLEAR_GROWTH_BYTES;
	bool is_python = tracing->allocator.runtime == RUNTIME_PYTHON;

	if (trace->looked_ns < LEAST_LOOK_NS ||
	    (tracing->allocator.count && trace->waited_ns < LEAST_WAIT_NS))
		return TRACE_TOO_SHORT;
	judge_blocks(tracing, evidence, &trace->sites);
	if (trace->sites.count)
		return TRACE_KEPT;
	if (evidence->stayed_bytes >= LEAST_GROWTH_BYTES &&
	    share_of_growth(evidence->stayed_bytes, process) >= MOST)
		return TRACE_TURNOVER;
	if (process->has_own_heap)
		return has_grown ? trace->own_heap : TRACE_NONE;
	if ((has_grown || (is_python && grown_bytes >= LEAST_GROWTH_BYTES)) &&
	    judge_touches(tracing, evidence, trace))
		return TRACE_TOUCHED;
	return has_grown ? TRACE_UNEXPLAINED : TRACE_NONE;
}

static int run(struct tracing *tracing, struct leak_trace *trace)
{
	struct evidence *evidence = xcalloc(1, sizeof(*evidence));
	const struct allocator *allocator = &tracing->allocator;
	int err = watch_allocator(tracing, &evidence->census, &evidence->process.slowdown);

	if (!err) {
		trace->own_heap = own_heap_of(allocator->runtime);
		trace->sites.runtime_module = allocator->runtime_module;
		evidence->sample = blocks_count(tracing, &evidence->census);
		look_on(tracing, evidence, trace);
		trace->result = judge(tracing, evidence, trace);
		trace->sites.runtime_module = NULL;
	}
	if (trace->sites.count || trace->result == TRACE_UNEXPLAINED ||
	    (trace->result == trace->own_heap && trace->result != TRACE_NONE))
		trace->explained_percent = llround(
			100 * share_of_growth(suspects_bytes(&trace->sites), &evidence->process));
	trace->blocks_seen = allocator->count ? (int64_t)tracing->globals->blocks_seen : UNKNOWN;
	trace->cost_ns = (int64_t)tracing->globals->spent_ns;
	trace->has_ended = tracing->has_ended;
	census_free(&evidence->census);
	free(evidence->sample.at);
	free(evidence);
	return err;
}

static void explain(int err, struct refusal *refusal)
{
	char cause[sizeof(refusal->cause)];

	snprintf(cause, sizeof(cause), "it could not be probed (%s)", strerror(-err));
	refuse(refusal, err, cause,
	       err == -EPERM || err == -EACCES ? "that takes root"
	       : err == -ENOENT || err == -EOPNOTSUPP
		       ? "that takes a kernel with CONFIG_UPROBE_EVENTS"
		       : "--debug may say more");
}

int trace_leak(const struct trace_request *request, struct leak_trace *trace)
{
	struct tracing *tracing = xcalloc(1, sizeof(*tracing));
	int err;

	*trace = (struct leak_trace){ TRACE_FAILED, TRACE_NONE, .explained_percent = UNKNOWN };
	err = tracing_open(tracing, request, &trace->refusal) ?: run(tracing, trace);
	tracing_close(tracing);
	free(tracing);
	if (err && err != -ESRCH && !trace->refusal.cure)
		explain(err, &trace->refusal);
	return err;
}

void leak_trace_free(struct leak_trace *trace)
{
	suspects_free(&trace->sites);
}

int64_t leak_trace_percent_of(const struct leak_trace *trace, const struct suspect *site)
{
	return llround((double)trace->explained_percent * site->bytes /
		       suspects_bytes(&trace->sites));
}

int64_t leak_trace_blocks_of(const struct leak_trace *trace, const struct suspect *site)
{
	return trace->result == TRACE_KEPT ? llround(site->blocks) : UNKNOWN;
}
