/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* One accessor for each thing that differs between kernels or architectures. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <stdbool.h>

#define NAME_BYTES (NAME_MAX + 1)

/*
 * A pointer whose type the verifier knows can simply be followed. One that has been a number takes
 * a helper call for each field, at several times the cost. `typed` is a constant.
 */
#define READ(typed, pointer, field) ((typed) ? (pointer)->field : BPF_CORE_READ(pointer, field))

/* Wraps around after 49 days. */
static __always_inline __u32 boot_ms(void)
{
	return bpf_ktime_get_boot_ns() / 1000000;
}

/* Adds one word to a hash. */
static __always_inline __u64 stir(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

/* 6.15 renamed `parent` to `__parent` when it came under RCU. */
static __always_inline struct kernfs_node *kernfs_parent(struct kernfs_node *node)
{
	if (bpf_core_field_exists(node->__parent))
		return BPF_CORE_READ(node, __parent);
	return BPF_CORE_READ((struct kernfs_node___plain *)node, parent);
}

/*
 * 6.2 turned mm->rss_stat from an array of atomics into per-CPU counters. Asking for the old type
 * itself would make libbpf search the modules for it, which takes CAP_SYS_ADMIN.
 */
static __always_inline bool rss_is_percpu(void)
{
	return !bpf_core_field_exists(struct mm_struct___atomic, rss_stat.count);
}

/* Before 6.2. Each task also held back a few pages of its own. */
static __always_inline void read_atomic_rss(struct task_struct *task, struct mm_struct *mm,
					    __s64 pages[NR_MM_COUNTERS])
{
	int held[NR_MM_COUNTERS] = {};

	bpf_core_read(pages, NR_MM_COUNTERS * sizeof(*pages),
		      &((struct mm_struct___atomic *)mm)->rss_stat);
	if (bpf_core_field_exists(task->rss_stat))
		bpf_core_read(held, sizeof(held), &task->rss_stat.count);
	for (int i = 0; i < NR_MM_COUNTERS; i++)
		pages[i] += held[i];
}

/* Whether the OOM reaper or process_mrelease() took the pages. 6.18 made mm->flags a bitmap. */
static __always_inline bool mm_was_reaped(struct mm_struct *mm)
{
	unsigned long flags = 0;

	if (bpf_core_field_exists(mm->flags))
		flags = mm->flags;
	else
		bpf_core_read(&flags, sizeof(flags), &((struct mm_struct___bitmap *)mm)->flags);
	return flags >> MMF_UNSTABLE & 1;
}

/* signal->core_state came in 5.16. */
static __always_inline bool is_dumping_core(struct signal_struct *signal, bool typed)
{
	return bpf_core_field_exists(signal->core_state) && READ(typed, signal, core_state);
}

/* CONFIG_TASK_IO_ACCOUNTING */
static __always_inline bool counts_io(void)
{
	return bpf_core_field_exists(struct task_struct, ioac.read_bytes);
}

/* CONFIG_SCHED_INFO */
static __always_inline bool counts_waiting(void)
{
	return bpf_core_field_exists(struct task_struct, sched_info.run_delay);
}

static __always_inline bool is_on_cpu(struct task_struct *task)
{
	return bpf_core_field_exists(task->on_cpu) && BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

/* 6.1 brought the maple tree of mappings, and iterators over one process or one thread. */
static __always_inline bool can_read_living_threads(void)
{
	return bpf_core_field_exists(struct mm_struct, mm_mt);
}

/* bpf_find_vma() came in 5.17, and so did bpf_loop(). */
static __always_inline bool can_find_vma(void)
{
	return bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_find_vma);
}

/* i_ctime was renamed in 6.6, and split in 6.11. Since 6.13 the nanoseconds' top bit is a flag. */
static __always_inline void read_ctime(struct inode *inode, __u64 *seconds, __u32 *ns)
{
	struct inode___renamed *renamed = (void *)inode;
	struct inode___plain *plain = (void *)inode;

	if (bpf_core_field_exists(inode->i_ctime_sec)) {
		*seconds = BPF_CORE_READ(inode, i_ctime_sec);
		*ns = BPF_CORE_READ(inode, i_ctime_nsec) & ~I_CTIME_QUERIED;
	} else if (bpf_core_field_exists(renamed->__i_ctime)) {
		*seconds = BPF_CORE_READ(renamed, __i_ctime.tv_sec);
		*ns = BPF_CORE_READ(renamed, __i_ctime.tv_nsec);
	} else {
		*seconds = BPF_CORE_READ(plain, i_ctime.tv_sec);
		*ns = BPF_CORE_READ(plain, i_ctime.tv_nsec);
	}
}
