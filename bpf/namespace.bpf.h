/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The recorder's namespaces and root, so that PIDs and paths read as they do in its own /proc. */
#pragma once

#include "kernel.bpf.h"
#include "record.h"

#define MAX_PID_LEVELS 33
#define MAX_CPUS 1024

const volatile struct settings settings;

static struct {
	__u64 pid_ns;
	__u64 signal; /* the recorder's signal_struct */
	__u32 pid_level;
	__u32 proc_level; /* lower than pid_level if /proc is an outer namespace's */
	__u64 root_mount;
	__u64 root_dentry;
	__u64 root_cgroup;
	__u64 cpu_offset[MAX_CPUS];
} recorder_ns;

/* /proc is an outer PID namespace's, so it shows processes that these programs do not. */
bool proc_is_outer;

/* What this kernel can do. */
bool kernel_counts_io;
bool kernel_counts_waiting;
bool kernel_reads_living_threads;

/* How far the recorder's CLOCK_BOOTTIME is ahead of the kernel's, in a time namespace. */
__s64 boottime_offset_ns;

/* Holds nothing. find_cpu_offsets() takes the address of each CPU's copy. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} percpu_probe SEC(".maps");

/*
 * A pointer as a plain number. The verifier forbids arithmetic on the pointers that it tracks, and
 * loses track of one that a helper has copied.
 */
static __always_inline __u64 address_of(const void *pointer)
{
	__u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), &pointer);
	return address;
}

/* The kernel's struct upid: a PID's number in one namespace. Its layout has never changed. */
struct pid_number {
	int nr;
	__u64 ns;
};

static __always_inline struct pid_number number_at(struct pid *pid, __u32 level)
{
	struct pid_number number = {};

	bpf_probe_read_kernel(&number, sizeof(number),
			      (void *)pid + bpf_core_field_offset(pid->numbers) +
				      (level & 63) * sizeof(number));
	return number;
}

/* 0 for a thread outside the recorder's namespace. */
static __always_inline __u32 visible_tid(struct task_struct *task)
{
	struct pid_number own;
	struct pid *pid;

	if (!recorder_ns.pid_level)
		return task->pid;
	pid = task->thread_pid;
	if (pid->level < recorder_ns.pid_level)
		return 0;
	own = number_at(pid, recorder_ns.pid_level);
	if (own.ns != recorder_ns.pid_ns)
		return 0;
	return recorder_ns.proc_level == recorder_ns.pid_level
		       ? own.nr
		       : number_at(pid, recorder_ns.proc_level).nr;
}

static __always_inline __u32 visible_pid(struct task_struct *task)
{
	return recorder_ns.pid_level ? visible_tid(task->group_leader) : (__u32)task->tgid;
}

/* The TID that gettid() gives, and so the one that a log or a mutex would hold. */
static __always_inline __u32 own_tid(struct task_struct *task)
{
	struct pid *pid = task->thread_pid;

	return number_at(pid, pid->level).nr;
}

static __always_inline struct process_id id_of(struct task_struct *task)
{
	return (struct process_id){
		.start_ns = task->group_leader->start_boottime,
		.tgid = task->tgid,
	};
}

/*
 * A CPU's copy of a per-CPU variable lies at the variable's address plus that CPU's offset. The
 * kernel's table of offsets, __per_cpu_offset, can be named only with CONFIG_KALLSYMS_ALL. So work
 * the offsets out from a per-CPU map of our own: the offsets are the same for every variable.
 */
static __always_inline void find_cpu_offsets(void)
{
	struct bpf_array *array = (void *)address_of(&percpu_probe);
	__u64 base = 0;
	__u32 zero = 0;

	bpf_core_read(&base, sizeof(base), &array->pptrs);
	for (__u32 cpu = 0; cpu < settings.cpus && cpu < MAX_CPUS; cpu++)
		recorder_ns.cpu_offset[cpu] =
			address_of(bpf_map_lookup_percpu_elem(&percpu_probe, &zero, cpu)) - base;
}

/* Run once by the recorder. args[0] is the number that its /proc/self points to. */
SEC("raw_tp")
int find_recorder_ns(const __u64 *args)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pid *pid = task->group_leader->thread_pid;

	recorder_ns.pid_level = pid->level;
	for (__u32 level = 0; level < MAX_PID_LEVELS && level <= recorder_ns.pid_level; level++) {
		struct pid_number number = number_at(pid, level);

		recorder_ns.pid_ns = number.ns;
		if ((__u64)number.nr == args[0])
			recorder_ns.proc_level = level;
	}
	proc_is_outer = recorder_ns.proc_level != recorder_ns.pid_level;
	recorder_ns.signal = (__u64)task->signal;
	recorder_ns.root_mount = (__u64)BPF_CORE_READ(task, fs, root.mnt);
	recorder_ns.root_dentry = (__u64)BPF_CORE_READ(task, fs, root.dentry);
	if (bpf_core_field_exists(task->cgroups))
		recorder_ns.root_cgroup =
			(__u64)BPF_CORE_READ(task, nsproxy, cgroup_ns, root_cset, dfl_cgrp, kn);
	if (bpf_core_field_exists(task->nsproxy->time_ns->offsets))
		boottime_offset_ns =
			BPF_CORE_READ(task, nsproxy, time_ns, offsets.boottime.tv_sec) *
				1000000000 +
			BPF_CORE_READ(task, nsproxy, time_ns, offsets.boottime.tv_nsec);
	kernel_counts_io = counts_io();
	kernel_counts_waiting = counts_waiting();
	kernel_reads_living_threads = can_read_living_threads();
	if (rss_is_percpu())
		find_cpu_offsets();
	return 0;
}
