/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * If the kernel skips both exit programs, the exit is reported at its SIGCHLD, when the memory is
 * gone. So a third program, too short to be skipped often, puts the memory figures aside.
 */
#pragma once

#include "describe.bpf.h"
#include "procs.bpf.h"

#define RESCUE_SLOTS 32

/* Indexed by the low bits of the PID. Only the ID, the flags and the memory are filled in. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, RESCUE_SLOTS);
	__type(key, __u32);
	__type(value, struct process_record);
} rescued SEC(".maps");

static __always_inline struct process_record *rescue_slot(struct task_struct *task)
{
	__u32 index = (__u32)task->tgid % RESCUE_SLOTS;

	return bpf_map_lookup_elem(&rescued, &index);
}

/* Attached after the exit programs. */
SEC("tp_btf/sched_process_exit")
int on_unreported_exit(const void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct proc *proc = task->signal->live.counter ? NULL : find_proc(task);
	struct process_record *slot = proc && proc->stage == STAGE_ALIVE ? rescue_slot(task) : NULL;

	if (!slot)
		return 0;
	slot->id = id_of(task);
	slot->flags = (task->vfork_done ? RECORD_BORROWED_MM : 0) |
		      (task->flags & PF_KTHREAD ? RECORD_KTHREAD : 0);
	describe_memory(slot, task);
	return 0;
}

/* Returns whether the memory had been put aside. */
static __always_inline bool describe_rescued(struct process_record *record,
					     struct task_struct *task)
{
	const struct process_record *slot = rescue_slot(task);

	if (!slot || slot->id.tgid != record->id.tgid || slot->id.start_ns != record->id.start_ns)
		return false;
	record->flags |= slot->flags;
	record->vss_pages = slot->vss_pages;
	record->peak_pages = slot->peak_pages;
	record->rss_pages = slot->rss_pages;
	record->anon_pages = slot->anon_pages;
	record->swap_pages = slot->swap_pages;
	return true;
}
