/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* CPU time and page faults, from the counters that the scheduler keeps anyway. */
#pragma once

#include "kernel.bpf.h"
#include "record.h"

#define THREADS_PER_BATCH 256
#define MAX_BATCHES 512
#define MAX_TRIES 3
#define THREAD_NODE_OFFSET bpf_core_field_offset(struct task_struct, thread_node)

/* When a thread is released, the kernel adds its counters to these sums in signal_struct. */
static __always_inline void read_released(struct usage *usage, struct signal_struct *signal,
					  bool typed)
{
	usage->runtime_ns = READ(typed, signal, sum_sched_runtime);
	usage->ticked_user_ns = READ(typed, signal, utime);
	usage->ticked_system_ns = READ(typed, signal, stime);
	usage->minor_faults = READ(typed, signal, min_flt);
	usage->major_faults = READ(typed, signal, maj_flt);
	if (bpf_core_field_exists(signal->prev_cputime.utime)) {
		usage->shown_user_ns = READ(typed, signal, prev_cputime.utime);
		usage->shown_system_ns = READ(typed, signal, prev_cputime.stime);
	}
}

static __always_inline void add_thread(struct usage *usage, struct task_struct *thread, bool typed)
{
	usage->runtime_ns += READ(typed, thread, se.sum_exec_runtime);
	usage->ticked_user_ns += READ(typed, thread, utime);
	usage->ticked_system_ns += READ(typed, thread, stime);
	usage->minor_faults += READ(typed, thread, min_flt);
	usage->major_faults += READ(typed, thread, maj_flt);
}

struct thread_walk {
	struct usage usage;
	__u64 head;
	__u64 next;
};

/* Returns whether threads remain. */
__noinline int add_thread_batch(struct thread_walk *walk)
{
	if (!walk)
		return false;
	for (int i = 0; i < THREADS_PER_BATCH; i++) {
		struct task_struct *thread;

		if (walk->next == walk->head || !walk->next)
			return false;
		thread = (void *)(walk->next - THREAD_NODE_OFFSET);
		add_thread(&walk->usage, thread, false);
		walk->next = (__u64)BPF_CORE_READ(thread, thread_node.next);
	}
	return true;
}

/*
 * Returns false if a thread was released during the walk. Its time moved to signal_struct then, so
 * the sum may have it twice or not at all.
 */
__noinline int sum_threads(struct thread_walk *walk, __u64 signal_address)
{
	struct signal_struct *signal = (void *)signal_address;
	__u64 released_ns;

	if (!walk)
		return false;
	read_released(&walk->usage, signal, false);
	released_ns = walk->usage.runtime_ns;
	walk->head = signal_address + bpf_core_field_offset(signal->thread_head);
	walk->next = (__u64)BPF_CORE_READ(signal, thread_head.next);
	for (int i = 0; i < MAX_BATCHES && add_thread_batch(walk); i++)
		;
	return released_ns == BPF_CORE_READ(signal, sum_sched_runtime);
}

static __always_inline void read_live_usage(struct usage *usage, struct task_struct *task)
{
	struct thread_walk walk = {};
	__u64 signal;

	if (task->signal->nr_threads == 1) {
		read_released(usage, task->signal, true);
		add_thread(usage, task, true);
		return;
	}
	signal = address_of(task->signal);
	for (int i = 0; i < MAX_TRIES && !sum_threads(&walk, signal); i++)
		;
	*usage = walk.usage;
}
