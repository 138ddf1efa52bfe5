/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* CPU time, page faults, I/O and waiting, from the counters that the kernel keeps anyway. */
#pragma once

#include "procs.bpf.h"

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
	if (!settings.activity)
		return;
	/* Not signal->ioac, which takes in the I/O of each child that is reaped. */
	usage->read_blocks = READ(typed, signal, inblock);
	usage->written_blocks = READ(typed, signal, oublock);
	usage->voluntary_switches = READ(typed, signal, nvcsw);
	usage->involuntary_switches = READ(typed, signal, nivcsw);
}

/*
 * The kernel keeps no per-process sum of the time that threads waited for a CPU, so each adds its
 * own to the process's entry as it exits. A process that never had a second thread is spared that.
 */
static __always_inline bool has_had_threads(struct signal_struct *signal)
{
	return signal->nr_threads > 1 || signal->sum_sched_runtime;
}

static __always_inline __u64 thread_wait_ns(struct task_struct *thread, bool typed)
{
	return counts_waiting() ? READ(typed, thread, sched_info.run_delay) : 0;
}

/*
 * The kernel can skip any one program, so every exit program tries to add the thread's wait time.
 * The first to do so stores the task's address here, and the last to run removes it. If the map is
 * full, the last program does the adding.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 256);
	__type(key, __u64);
	__type(value, __u8);
} added_threads SEC(".maps");

/* Returns whether the thread's wait time had been added. */
static __always_inline bool forget_thread(struct task_struct *thread)
{
	__u64 address = (__u64)thread;

	if (!bpf_map_lookup_elem(&added_threads, &address))
		return false;
	bpf_map_delete_elem(&added_threads, &address);
	return true;
}

static __always_inline void keep_thread_wait(struct task_struct *thread, bool last_program)
{
	struct proc *proc =
		settings.activity && has_had_threads(thread->signal) ? find_proc(thread) : NULL;
	__u64 address = (__u64)thread;
	const __u8 present = 1;

	if (!proc)
		return;
	if (last_program ? !forget_thread(thread)
			 : !bpf_map_update_elem(&added_threads, &address, &present, BPF_NOEXIST))
		__sync_fetch_and_add(&proc->exited_wait_ns, thread_wait_ns(thread, true));
}

static __always_inline __u64 final_wait_ns(struct task_struct *leader, const struct proc *proc,
					   bool typed)
{
	return proc->exited_wait_ns ? proc->exited_wait_ns : thread_wait_ns(leader, typed);
}

static __always_inline void add_thread(struct usage *usage, struct task_struct *thread, bool typed)
{
	usage->runtime_ns += READ(typed, thread, se.sum_exec_runtime);
	usage->ticked_user_ns += READ(typed, thread, utime);
	usage->ticked_system_ns += READ(typed, thread, stime);
	usage->minor_faults += READ(typed, thread, min_flt);
	usage->major_faults += READ(typed, thread, maj_flt);
	if (!settings.activity)
		return;
	if (counts_io()) {
		usage->read_blocks += READ(typed, thread, ioac.read_bytes) / BLOCK_BYTES;
		usage->written_blocks += READ(typed, thread, ioac.write_bytes) / BLOCK_BYTES;
	}
	if (!(READ(typed, thread, flags) & PF_EXITING))
		usage->wait_ns += thread_wait_ns(thread, typed);
	usage->voluntary_switches += READ(typed, thread, nvcsw);
	usage->involuntary_switches += READ(typed, thread, nivcsw);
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
	walk->usage.wait_ns = 0;
	released_ns = walk->usage.runtime_ns;
	walk->head = signal_address + bpf_core_field_offset(signal->thread_head);
	walk->next = (__u64)BPF_CORE_READ(signal, thread_head.next);
	for (int i = 0; i < MAX_BATCHES && add_thread_batch(walk); i++)
		;
	return released_ns == BPF_CORE_READ(signal, sum_sched_runtime);
}

static __always_inline void read_live_usage(struct usage *usage, struct task_struct *task)
{
	const struct proc *proc =
		settings.activity && has_had_threads(task->signal) ? find_proc(task) : NULL;
	/* Before the threads are read, so that one which exits meanwhile does not count twice. */
	__u64 exited_wait_ns = proc ? proc->exited_wait_ns : 0;

	if (task->signal->nr_threads == 1) {
		read_released(usage, task->signal, true);
		add_thread(usage, task, true);
	} else {
		__u64 signal = address_of(task->signal);
		struct thread_walk walk = {};

		for (int i = 0; i < MAX_TRIES && !sum_threads(&walk, signal); i++)
			;
		*usage = walk.usage;
	}
	usage->wait_ns += exited_wait_ns;
}
