/* SPDX-License-Identifier: MIT */
/* One trace under way: the programs of leaks.bpf.c, the stacks that they send, and the time. */
#pragma once

#include "collect/leaks/allocator.h"
#include "collect/leaks/trace.h"

#include <leaks.skel.h>

/*
 * The process may lose 0.5 s of CPU time in all. Its probes cost more than they do in the tight
 * loop that measures them, so these budgets leave a margin.
 */
#define COUNTING_BUDGET_NS (170 * NS_PER_MS)
#define BLOCKS_BUDGET_NS (320 * NS_PER_MS) /* counting and waiting together */
#define TOUCHES_BUDGET_NS (40 * NS_PER_MS)

struct tracing {
	const struct trace_request *request;
	struct target target;
	struct allocator allocator;
	struct leaks_bpf *skeleton;
	struct leaks_bpf__bss *globals;
	struct ring_buffer *ring;
	struct uprobes uprobes;
	struct stack_records stacks;
	size_t stack_bytes;
	struct memory_history history;
	enum trace_stage stage;
	int64_t began_ns;
	bool is_cancelled;
	bool has_ended;
};

/* The clock of the programs' times. */
int64_t tracing_now_ns(void);

/* Attaches no probe to the process yet. Close it either way. */
int tracing_open(struct tracing *tracing, const struct trace_request *request,
		 struct refusal *refusal);
void tracing_close(struct tracing *tracing);

/*
 * Waits until the programs have news, or for a moment. Returns false from `until_ns` on, and once
 * the trace is cancelled or the process has ended.
 */
bool tracing_wait(struct tracing *tracing, int64_t until_ns);

/* Frees the stacks for which `keeps` is false. */
void tracing_filter_stacks(struct tracing *tracing,
			   bool (*keeps)(const struct tracing *tracing,
					 const struct stack_record *stack));

/* The suspect with that stack, which is added if it is new; or NULL if the stack has no frames. */
struct suspect *tracing_name_stack(struct tracing *tracing, const struct stack_record *stack,
				   struct suspects *suspects);
