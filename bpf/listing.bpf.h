/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The live processes: an iterator that writes one record for each. */
#pragma once

#include "busy.bpf.h"
#include "exits.bpf.h"
#include "idle.bpf.h"
#include "waits.bpf.h"

#define MAX_EXITING_THREADS 16

/*
 * The iterator visits every thread, but a process gets one record. That comes from its leader or,
 * once the leader has exited, from the first thread that has not.
 */
static __always_inline bool represents_process(struct task_struct *task)
{
	struct task_struct *thread;
	__u64 self;

	if (task->flags & PF_EXITING)
		return false;
	if (!(task->group_leader->flags & PF_EXITING))
		return task->pid == task->tgid;
	self = address_of(task);
	thread = (void *)address_of(task->group_leader);
	for (int i = 0; i < MAX_EXITING_THREADS; i++) {
		thread = (void *)BPF_CORE_READ(thread, thread_node.next) - THREAD_NODE_OFFSET;
		if (!(BPF_CORE_READ(thread, flags) & PF_EXITING))
			break;
	}
	return (__u64)thread == self;
}

static __always_inline void list_if_zombie(struct seq_file *seq, struct task_struct *task)
{
	struct zombie_record record = { .kind = RECORD_ZOMBIE };

	/* A main thread that has exited is EXIT_ZOMBIE too, but cannot be reaped yet. */
	if (task->exit_state != EXIT_ZOMBIE || task->signal->nr_threads != 1)
		return;
	record.ppid = visible_pid(task->real_parent);
	if (record.ppid)
		bpf_seq_write(seq, &record, sizeof(record));
}

/* Writes an idle_record if the process is idle, and returns whether it did. */
static __always_inline bool list_if_idle(struct seq_file *seq, struct task_struct *task,
					 __u64 signature)
{
	struct idle_record record = { RECORD_IDLE_PROCESS, task->tgid };
	const __u64 *before = signature_place(task);

	if (!signature || !before || *before != signature)
		return false;
	bpf_seq_write(seq, &record, sizeof(record));
	return true;
}

/* What only a live row has. */
static __always_inline void describe_live(struct scratch *scratch, struct task_struct *task)
{
	struct process_record *record = &scratch->record;

	record->kind = RECORD_LIVE;
	describe_image(record, task, find_proc(task));
	if ((record->flags & RECORD_HAS_MM) &&
	    task->mm->mm_users.counter > task->signal->live.counter)
		record->flags |= RECORD_MM_HAS_OTHER_USERS;
	record->live.reader_tid = task->pid == task->tgid ? record->pid : visible_tid(task);
	record->live.threads = task->signal->nr_threads;
	record->live.state = task->__state;
	read_live_usage(&record->live.usage, task);
	if (settings.activity)
		describe_files(scratch, task);
}

SEC("iter/task")
int list_processes(struct bpf_iter__task *ctx)
{
	struct seq_file *seq = ctx->meta->seq;
	struct task_struct *task = ctx->task;
	struct scratch *scratch;
	bool dumping, exiting = false;
	__u64 signature, *kept;

	if (!task)
		return 0;
	/* Before the rest is read, so that a change meanwhile shows in the next listing. */
	signature = settings.signatures ? signature_of(task) : 0;
	if (list_if_idle(seq, task, signature))
		return 0;
	/* A process that waits for a mutex must not count as idle, or its wait would not be timed.
	 */
	if (settings.activity && table_seeded && list_thread(seq, task))
		signature = 0;
	if (settings.activity)
		list_if_zombie(seq, task);
	if (settings.activity && is_blocked(task) && find_proc(task)) {
		any_blocked = true;
		exiting = !task->signal->live.counter;
	}
	if (!exiting && !represents_process(task))
		return 0;
	if (!table_seeded && settings.command_pid && visible_pid(task) == settings.command_pid)
		command_tgid = task->tgid;
	if (table_seeded && !settings.selective) {
		/* Every process is watched, so skip the lookup in `procs`, a cache miss. */
		if (!is_wanted(task, task))
			return 0;
	} else if (!find_proc(task)) {
		if (!is_wanted(task, task->group_leader->real_parent))
			return 0;
		if (add_older_proc(task))
			procs_added++;
	}

	dumping = settings.exits && last_listing && is_dumping_core(task->signal, true);
	scratch = describe(task, SCRATCH_LISTING);
	if (!scratch)
		return 0;
	if (dumping) {
		report_dumping(scratch, task);
		return 0;
	}
	scratch->record.flags |= exiting ? RECORD_EXITING : 0;
	describe_live(scratch, task);
	kept = signature_place(task);
	/* If there was no room, the kernel calls this again for the same task. */
	if (!bpf_seq_write(seq, scratch, scratch_bytes(scratch)) && kept)
		*kept = signature;
	return 0;
}
