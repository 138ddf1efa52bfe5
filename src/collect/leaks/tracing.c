// SPDX-License-Identifier: MIT
#include "collect/leaks/tracing.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/bpf/load.h"
#include "collect/leaks/safety.h"

#define TICK_NS (50 * NS_PER_MS)
#define MAX_STACK_BYTES (32 << 20)
#define STACK_BUFFERS 4

int64_t tracing_now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static size_t bytes_of(const struct stack_record *stack)
{
	return raw_stack_bytes(stack) + stack->python_bytes;
}

/* A shorter record only wakes this thread. Stacks are samples, so one that is left out is no loss.
 */
static int take_record(void *context, void *record, size_t bytes)
{
	struct tracing *tracing = context;

	if (bytes >= sizeof(struct stack_record) && tracing->stack_bytes < MAX_STACK_BYTES) {
		stack_records_add(&tracing->stacks, record, bytes);
		tracing->stack_bytes += bytes_of(record);
	}
	return 0;
}

static int load(struct tracing *tracing)
{
	struct leaks_bpf *skeleton = tracing->skeleton = leaks_bpf__open();
	bool multi = uprobes_can_be_multi();
	__u64 own_pid = (__u64)getpid();
	int err;

	if (!skeleton)
		return -ENOMEM;
	skeleton->rodata->settings = (struct settings){ .page_bytes = (__u32)getpagesize() };
	skeleton->bss->target_pid = (__u32)tracing->target.pid;
	bpf_map__set_max_entries(skeleton->maps.stack_buffers, STACK_BUFFERS);
	bpf_map__set_max_entries(skeleton->maps.stack_ring, LEAK_RING_BYTES);
	bpf_program__set_autoload(skeleton->progs.is_mapped_file, false);
	if (multi) {
		bpf_program__set_expected_attach_type(skeleton->progs.on_call, ATTACH_UPROBE_MULTI);
		bpf_program__set_expected_attach_type(skeleton->progs.on_return,
						      ATTACH_UPROBE_MULTI);
	}
	/* Of the programs, this attaches only those that watch for a fork and an exec. */
	err = leaks_bpf__load(skeleton)
		      ?: bpf_call(bpf_program__fd(skeleton->progs.find_recorder_ns), &own_pid, 1)
		      ?: leaks_bpf__attach(skeleton);
	if (err)
		return err;
	tracing->globals = skeleton->bss;
	tracing->uprobes =
		(struct uprobes){ tracing->target.pid, multi, skeleton->progs.on_call,
				  skeleton->progs.on_return, .link_ns = tracing->globals->link_ns };
	tracing->ring = ring_buffer__new(bpf_map__fd(skeleton->maps.stack_ring), take_record,
					 tracing, NULL);
	return tracing->ring ? 0 : -errno;
}

int tracing_open(struct tracing *tracing, const struct trace_request *request,
		 struct refusal *refusal)
{
	int err;

	tracing->request = request;
	err = target_open(&tracing->target, request->pid)
		      ?: allocator_find(&tracing->allocator, &tracing->target, refusal);
	if (!err && tracing->allocator.count)
		err = safety_check_returns(&tracing->target, refusal);
	if (err)
		return err;
	err = load(tracing);
	/* libbpf has just freed the kernel's BTF. */
	malloc_trim(0);
	if (err)
		return bpf_explain_failure(refusal, err);
	err = tracing->allocator.count ? safety_measure_traps(&tracing->uprobes) : 0;
	tracing->globals->spent_ns = 0;
	tracing->began_ns = tracing_now_ns();
	return err;
}

void tracing_close(struct tracing *tracing)
{
	uprobes_detach_all(&tracing->uprobes);
	ring_buffer__free(tracing->ring);
	leaks_bpf__destroy(tracing->skeleton);
	stack_records_free(&tracing->stacks);
	free(tracing->history.at);
	allocator_free(&tracing->allocator);
	target_close(&tracing->target);
}

static void tick(struct tracing *tracing, int64_t now_ns)
{
	const struct memory_history *history = &tracing->history;

	if (history->count && now_ns - history->at[history->count - 1].at_ns < TICK_NS)
		return;
	memory_history_add(&tracing->history, &tracing->target);
	if (tracing->request->on_progress)
		tracing->request->on_progress(
			&(struct trace_progress){ tracing->stage, now_ns - tracing->began_ns,
						  (int64_t)tracing->globals->blocks_seen,
						  (int64_t)tracing->globals->spent_ns });
}

bool tracing_wait(struct tracing *tracing, int64_t until_ns)
{
	struct pollfd waits[] = { { .fd = tracing->request->looker->cancel_fd, .events = POLLIN },
				  { .fd = tracing->target.exit_fd, .events = POLLIN },
				  { .fd = ring_buffer__epoll_fd(tracing->ring),
				    .events = POLLIN } };
	const struct timespec patience =
		to_timespec(MIN(MAX(until_ns - tracing_now_ns(), 0), TICK_NS));

	ppoll(waits, ARRAY_SIZE(waits), &patience, NULL);
	ring_buffer__consume(tracing->ring);
	tracing->is_cancelled |= waits[0].revents != 0;
	tracing->has_ended |= waits[1].revents || tracing->globals->has_execed;
	if (!tracing->has_ended)
		tick(tracing, tracing_now_ns());
	return !tracing->is_cancelled && !tracing->has_ended && tracing_now_ns() < until_ns;
}

void tracing_filter_stacks(struct tracing *tracing, bool (*keeps)(const struct tracing *tracing,
								  const struct stack_record *stack))
{
	struct stack_records *stacks = &tracing->stacks;
	size_t kept = 0;

	for (size_t i = 0; i < stacks->count; i++) {
		if (keeps && keeps(tracing, stacks->at[i])) {
			stacks->at[kept++] = stacks->at[i];
			continue;
		}
		tracing->stack_bytes -= bytes_of(stacks->at[i]);
		free(stacks->at[i]);
	}
	stacks->count = kept;
}

struct suspect *tracing_name_stack(struct tracing *tracing, const struct stack_record *stack,
				   struct suspects *suspects)
{
	const struct stack_cells cells = stack_queue_name(tracing->request->looker->stacks, stack);
	struct suspect *suspect =
		cells.stack ? suspects_add(suspects, cells.stack, cells.build_ids) : NULL;

	free(cells.stack);
	free(cells.build_ids);
	return suspect;
}
