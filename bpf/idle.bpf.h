/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Most processes sleep through a sample, and describing one is a few dozen cache misses. With
 * settings.signatures, one that looks as it did in the listing before gets only an idle_record.
 */
#pragma once

#include "procs.bpf.h"

/* Indexed by the low bits of the PID. Two processes in one slot are described every time. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, SIGNATURES);
	__type(key, __u32);
	__type(value, __u64);
} signatures SEC(".maps");

/* User space changes the salt to have every process described again. */
__u64 signature_salt;

static __always_inline __u64 *signature_place(struct task_struct *task)
{
	__u32 index = task->tgid & (settings.signatures - 1);

	return settings.signatures ? bpf_map_lookup_elem(&signatures, &index) : NULL;
}

/* Hashes only the shared RSS counts, which miss a change of a few pages. */
static __always_inline __u64 stir_memory(__u64 hash, struct task_struct *task)
{
	struct mm_struct *mm = task->mm;
	__s64 pages[NR_MM_COUNTERS] = {};

	if (rss_is_percpu())
		return stir(hash, mm->rss_stat[MM_FILEPAGES].count +
					  mm->rss_stat[MM_ANONPAGES].count +
					  mm->rss_stat[MM_SHMEMPAGES].count);
	read_atomic_rss(task, mm, pages);
	return stir(hash, pages[MM_FILEPAGES] + pages[MM_ANONPAGES] + pages[MM_SHMEMPAGES]);
}

/* Both neighbours in the list of threads are its head. This spares a read of signal_struct. */
static __always_inline bool is_only_thread(struct task_struct *task)
{
	return (__u64)task->thread_node.next == (__u64)task->thread_node.prev;
}

/*
 * A hash of the process's runtime, and of what can change while it sleeps: its pages, its
 * cgroups, its parent, and whether its program has been deleted. 0 if it has threads, is a kernel
 * thread, or is not asleep.
 */
static __always_inline __u64 signature_of(struct task_struct *task)
{
	struct task_struct *parent = task->real_parent;
	__u64 hash = stir(signature_salt, task->start_boottime + task->tgid);

	if (!(task->__state & TASK_INTERRUPTIBLE) || !is_only_thread(task) ||
	    (task->flags & PF_KTHREAD))
		return 0;
	hash = stir(hash, task->se.sum_exec_runtime + task->__state);
	hash = stir(hash, parent->start_boottime + parent->self_exec_id);
	if (bpf_core_field_exists(task->cgroups))
		hash = stir(hash, address_of(task->cgroups) + task->cgroups->dfl_cgrp->kn->id);
	if (!task->mm->exe_file->f_path.dentry->d_hash.pprev)
		hash++;
	return stir_memory(hash, task);
}
