/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The live processes: each read of this iterator gives one record for each. */
#pragma once

#include "describe.bpf.h"
#include "lives.bpf.h"
#include "usage.bpf.h"

#define MAX_EXITING_THREADS 16

/* The leader, or if that has exited, a thread that has not. */
static __always_inline struct task_struct *find_holder(struct task_struct *leader)
{
	struct task_struct *first = (void *)address_of(leader);
	struct task_struct *thread = first;
	__u64 head;

	if (!(leader->flags & PF_EXITING))
		return first;
	head = address_of(leader->signal) +
	       bpf_core_field_offset(struct signal_struct, thread_head);
	for (int i = 0; i < MAX_EXITING_THREADS; i++) {
		__u64 next = (__u64)BPF_CORE_READ(thread, thread_node.next);

		if (next == head)
			break;
		thread = (void *)(next - THREAD_NODE_OFFSET);
		if (!(BPF_CORE_READ(thread, flags) & PF_EXITING))
			return thread;
	}
	return first;
}

SEC("iter/task")
int list_processes(struct bpf_iter__task *ctx)
{
	struct seq_file *seq = ctx->meta->seq;
	struct task_struct *task = ctx->task;
	struct process_record *record;
	struct task_struct *holder;
	struct mm_struct *mm;
	struct draft *draft;

	if (!task || task->pid != task->tgid || !task->signal->live.counter)
		return 0;
	if (!life_of(task)) {
		if (!is_wanted(task, task->real_parent))
			return 0;
		if (adopt(task))
			adoptions++;
	}

	holder = find_holder(task);
	draft = describe(task, holder, DRAFT_LISTING, &mm);
	if (!draft)
		return 0;
	record = &draft->record;
	record->kind = RECORD_LIVE;
	record->live.mm_id = (__u64)mm;
	record->live.reader_tid = visible_tid(holder);
	record->live.threads = task->signal->nr_threads;
	record->live.state = BPF_CORE_READ(holder, __state);
	read_live_usage(&record->live.usage, task);
	bpf_seq_write(seq, draft, draft_bytes(draft));
	return 0;
}
