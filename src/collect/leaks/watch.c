// SPDX-License-Identifier: MIT
#include "collect/leaks/watch.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"

#define COUNTED_PERCENT 40 /* of the time; the rest is the wait */
#define STACKS_BUDGET_NS (COUNTING_BUDGET_NS / 3)
#define WAKE_EVERY_NS (5 * NS_PER_MS) /* of what the process loses */
#define CHORES_EVERY_NS (50 * NS_PER_MS)
#define MULTI_LINGER_NS (2 * NS_PER_MS) /* the probes go long before close() returns */
#define LONGEST_STOP_NS (80 * NS_PER_MS)
#define LEAST_SPENT_NS (60 * NS_PER_MS) /* or a slow detach would leave no time to see anything */
#define FORK_NS (2 * NS_PER_MS)		/* what a child may lose until its probes are taken out */
#define MAX_SINGLE_NEW_CALLERS 24
#define MAX_LOST_SHARE 0.95

struct watch {
	struct tracing *tracing;
	struct leaks_bpf__bss *globals;
	int64_t chores_ns; /* when they were last done */
	size_t new_callers;
	timer_t waker;

	int64_t checked_ns;
	int64_t checked_spent_ns;
	double loss_rate; /* in CPUs */
};

/* While stopped, this program could not keep to the budget. So a timer wakes it again. */
static int create_waker(struct watch *watch)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT };

	return timer_create(CLOCK_MONOTONIC, &event, &watch->waker) ? -errno : 0;
}

static void put_off_waker(const struct watch *watch)
{
	timer_settime(watch->waker, 0,
		      &(struct itimerspec){ .it_value = to_timespec(LONGEST_STOP_NS) }, NULL);
}

/* Probes cost until they are gone, so they are detached that much before the budget ends. */
static bool is_within(struct watch *watch, int64_t budget_ns, int64_t hot_links)
{
	const struct uprobes *uprobes = &watch->tracing->uprobes;
	int64_t now_ns = tracing_now_ns(), spent_ns = (int64_t)watch->globals->spent_ns;
	int64_t linger_ns = uprobes->multi ? MULTI_LINGER_NS : uprobes->costs.detach_ns * hot_links;

	if (now_ns - watch->checked_ns >= CHORES_EVERY_NS ||
	    spent_ns - watch->checked_spent_ns >= WAKE_EVERY_NS) {
		watch->loss_rate = (double)(spent_ns - watch->checked_spent_ns) /
				   (double)MAX(now_ns - watch->checked_ns, 1);
		watch->checked_ns = now_ns;
		watch->checked_spent_ns = spent_ns;
	}
	put_off_waker(watch);
	watch->globals->wake_at_ns = (__u64)spent_ns + WAKE_EVERY_NS;
	return spent_ns < LEAST_SPENT_NS ||
	       spent_ns + (int64_t)(watch->loss_rate * (double)linger_ns) < budget_ns;
}

static int attach_calls(struct watch *watch, const struct allocator_file *file,
			enum probe_role role, bool (*selects)(enum allocator_call call))
{
	struct probe_point *points = xcalloc(file->count, sizeof(*points));
	size_t count = 0;
	int err;

	for (size_t i = 0; i < file->count; i++)
		if (selects(file->points[i].call))
			points[count++] = file->points[i];
	err = uprobes_attach(&watch->tracing->uprobes, file->fd, role, points, count);
	free(points);
	return err;
}

static bool frees(enum allocator_call call)
{
	return call >= CALLS_REALLOC;
}

static bool only_takes(enum allocator_call call)
{
	return !frees(call);
}

static bool has_return_probe(enum allocator_call call)
{
	return call < CALLS_FREE && call != CALLS_NEW;
}

static int attach(struct watch *watch)
{
	const struct allocator *allocator = &watch->tracing->allocator;
	int err = 0;

	for (size_t i = 0; !err && i < allocator->count; i++) {
		const struct allocator_file *file = &allocator->files[i];

		err = attach_calls(watch, file, AT_CALL, frees)
			      ?: attach_calls(watch, file, AT_RETURN, has_return_probe)
			      ?: attach_calls(watch, file, AT_CALL, only_takes);
	}
	return err;
}

/* An exception cannot pass a return probe, so operator new is probed where it returns to. */
static void probe_new_callers(struct watch *watch)
{
	struct tracing *tracing = watch->tracing;
	int map = bpf_map__fd(tracing->skeleton->maps.new_callers);
	size_t limit = tracing->uprobes.multi ? MAX_LINKS / 2 : MAX_SINGLE_NEW_CALLERS;
	__u64 caller = 0;

	while (watch->new_callers < limit && !bpf_map_get_next_key(map, &caller, &caller) &&
	       is_within(watch, COUNTING_BUDGET_NS, 3)) {
		__u8 state = CALLER_FAILED;
		struct probe_point point;
		int file;

		if (bpf_map_lookup_elem(map, &caller, &state) || state != CALLER_SEEN)
			continue;
		file = allocator_find_return(&point, &tracing->target, caller);
		state = file < 0 || uprobes_attach(&tracing->uprobes, file, AFTER_CALL, &point, 1)
				? CALLER_FAILED
				: CALLER_PROBED;
		bpf_map_update_elem(map, &caller, &state, BPF_EXIST);
		watch->new_callers += file >= 0;
		if (file >= 0)
			close(file);
	}
}

static bool is_block_still_there(const struct tracing *tracing, const struct stack_record *stack)
{
	struct block block;

	return !bpf_map_lookup_elem(bpf_map__fd(tracing->skeleton->maps.blocks), &stack->memory,
				    &block) &&
	       (__u32)block.taken_ns == stack->request.number;
}

static void do_chores(struct watch *watch)
{
	if (__atomic_exchange_n(&watch->globals->has_forked, false, __ATOMIC_RELAXED))
		uprobes_sweep_children(&watch->tracing->uprobes);
	if (tracing_now_ns() - watch->chores_ns < CHORES_EVERY_NS)
		return;
	tracing_filter_stacks(watch->tracing, is_block_still_there);
	watch->chores_ns = tracing_now_ns();
}

static int64_t cpu_so_far_ns(struct tracing *tracing)
{
	memory_history_add(&tracing->history, &tracing->target);
	return tracing->history.count ? tracing->history.at[tracing->history.count - 1].cpu_ns : 0;
}

/* Returns how many times slower the process was for it. */
static double count_calls(struct watch *watch, struct census *census)
{
	struct tracing *tracing = watch->tracing;
	struct leaks_bpf__bss *globals = watch->globals;
	int64_t cpu_ns = cpu_so_far_ns(tracing), spent_ns = (int64_t)globals->spent_ns;

	census->began_ns = tracing_now_ns();
	globals->began_ns = (__u64)census->began_ns;
	globals->is_watching = true;
	while (tracing_wait(tracing,
			    census->began_ns + tracing->request->for_ns / 100 * COUNTED_PERCENT) &&
	       !globals->counted_until_ns && is_within(watch, COUNTING_BUDGET_NS, 2)) {
		probe_new_callers(watch);
		do_chores(watch);
	}
	if (!globals->counted_until_ns)
		globals->counted_until_ns = (__u64)tracing_now_ns();
	census->counted_until_ns = (int64_t)globals->counted_until_ns;
	spent_ns = (int64_t)globals->spent_ns - spent_ns;
	cpu_ns = MAX(cpu_so_far_ns(tracing) - cpu_ns, tracing_now_ns() - census->began_ns);
	return 1 / (1 - MIN((double)spent_ns / (double)cpu_ns, MAX_LOST_SHARE));
}

static void await_frees(struct watch *watch, int64_t until_ns)
{
	struct tracing *tracing = watch->tracing;

	tracing->stage = STAGE_WAITING;
	while (uprobes_detach_some(&tracing->uprobes, true) &&
	       is_within(watch, BLOCKS_BUDGET_NS, 1))
		tracing_wait(tracing, 0);
	while (is_within(watch, BLOCKS_BUDGET_NS, 1) && tracing_wait(tracing, until_ns))
		do_chores(watch);
}

int watch_allocator(struct tracing *tracing, struct census *census, double *slowdown)
{
	struct watch watch = { tracing, tracing->globals, .checked_ns = tracing_now_ns() };
	int err = create_waker(&watch);

	if (err)
		return err;
	put_off_waker(&watch);
	watch.globals->fork_ns = tracing->uprobes.multi && tracing->allocator.count ? FORK_NS : 0;
	watch.globals->count_budget_ns = COUNTING_BUDGET_NS;
	watch.globals->stack_budget_ns = STACKS_BUDGET_NS;
	err = attach(&watch);
	if (!err) {
		*slowdown = count_calls(&watch, census);
		await_frees(&watch, census->began_ns + tracing->request->for_ns);
	}
	watch.globals->is_watching = false;
	census->watched_until_ns = tracing_now_ns();
	uprobes_detach_all(&tracing->uprobes);
	timer_delete(watch.waker);
	watch.globals->wake_at_ns = 0;
	census->old_frees = watch.globals->old_frees;
	tracing_wait(tracing, 0);
	tracing_filter_stacks(tracing, is_block_still_there);
	return err;
}
