/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Threads in uninterruptible sleep, and where in the kernel they wait. */
#pragma once

#include "procs.bpf.h"
#include "threads.bpf.h"

#define MAX_KERNEL_FRAMES 16

/* Set by the listing, so that user space runs list_waits only if there is something to list. */
bool any_blocked;
/* Set by user space to list all sleeping threads, not only the blocked ones. */
bool list_all_waits;

/* Uninterruptible, but neither killable nor idle, as for the kernel's hung task detector. */
static __always_inline bool is_blocked(struct task_struct *task)
{
	return (task->__state & (TASK_UNINTERRUPTIBLE | TASK_WAKEKILL | TASK_NOLOAD)) ==
	       TASK_UNINTERRUPTIBLE;
}

/*
 * A line for each thread: PID, TID, whether it is blocked, and its context switches. Then its
 * frames, each after a tab. The kernel names them, so no address leaves it.
 */
SEC("iter/task")
int list_waits(struct bpf_iter__task *ctx)
{
	struct seq_file *seq = ctx->meta->seq;
	struct task_struct *task = ctx->task;
	__u64 frames[MAX_KERNEL_FRAMES] = {};

	if (!task || !task->__state || !(list_all_waits || is_blocked(task)) || !find_proc(task))
		return 0;
	BPF_SEQ_PRINTF(seq, "%u %u %u %lu", visible_pid(task), visible_tid(task), is_blocked(task),
		       switches_of(task));
	bpf_get_task_stack(task, frames, sizeof(frames), 0);
	for (int i = 0; i < MAX_KERNEL_FRAMES && frames[i]; i++)
		BPF_SEQ_PRINTF(seq, "\t%pB", frames[i]);
	BPF_SEQ_PRINTF(seq, "\n");
	return 0;
}
