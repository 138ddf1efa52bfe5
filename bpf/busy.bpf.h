/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The threads that a listing tells of: those that are busy, and those stuck at a mutex. */
#pragma once

#include "threads.bpf.h"
#include "usage.bpf.h"

/* A thread as the latest listing found it. */
struct thread_past {
	__u64 listing_ns;
	__u64 runtime_ns;
	__u64 run_delay_ns;
	__u64 mutex; /* the address of the one that it waits for; or 0 */
	__u64 mutex_since_ns;
	__u64 mutex_switches;
	__u64 next_check_ns;
	__u64 cpu_ns; /* from here on as in struct thread_record */
	__u64 wait_ns;
	__u32 news;
	__u32 stack_taken; /* at its death */
};

/* Only for threads that have used MIN_BUSY_NS, or wait for a mutex. The kernel frees an entry. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread_past);
} thread_pasts SEC(".maps");

/* Set by user space for each sample. */
__u64 listing_ns;
__u64 listing_interval_ns; /* 0 at the first */
bool last_listing;

static __always_inline struct thread_past *past_of(struct task_struct *task, bool create)
{
	return bpf_task_storage_get(&thread_pasts, task, NULL,
				    create ? BPF_LOCAL_STORAGE_GET_F_CREATE : 0);
}

static __always_inline void note_use(struct thread_past *past, struct task_struct *task)
{
	__u64 runtime_ns = task->se.sum_exec_runtime, run_delay_ns = thread_wait_ns(task, true);
	/* If a new entry's thread has used more than it can have, it was missed earlier. */
	bool has_baseline = past->listing_ns || runtime_ns <= listing_interval_ns + 2 * MIN_BUSY_NS;

	past->cpu_ns = runtime_ns - past->runtime_ns;
	past->wait_ns = run_delay_ns - past->run_delay_ns;
	past->runtime_ns = runtime_ns;
	past->run_delay_ns = run_delay_ns;
	if (listing_interval_ns && has_baseline && past->cpu_ns >= MIN_BUSY_NS &&
	    past->cpu_ns * 100 >= listing_interval_ns * BUSY_PERCENT)
		past->news |= THREAD_BUSY;
}

static __always_inline void note_mutex(struct thread_past *past, struct task_struct *task,
				       __u64 mutex)
{
	if (mutex != past->mutex) {
		past->mutex = mutex;
		past->mutex_since_ns = listing_ns;
		past->mutex_switches = switches_of(task);
		past->next_check_ns = listing_ns + DEADLOCK_NS;
	}
	if (!mutex || (listing_ns < past->next_check_ns && !last_listing))
		return;
	past->next_check_ns = listing_ns + RECHECK_NS;
	past->news |=
		THREAD_STUCK | (past->mutex_switches == switches_of(task) ? THREAD_UNWOKEN : 0);
}

/* Writes a thread_record if there is news. Returns whether the thread waits for a mutex. */
static __always_inline bool list_thread(struct seq_file *seq, struct task_struct *task)
{
	struct thread_record record = { .kind = RECORD_THREAD };
	__u64 mutex = mutex_wait_if_asleep(task).address;
	struct thread_past *past = past_of(task, false);

	if (!past && (mutex || task->se.sum_exec_runtime >= MIN_BUSY_NS) && find_proc(task))
		past = past_of(task, true);
	if (!past)
		return false;
	/* If its buffer is full, the kernel calls the iterator again for the same task. */
	if (past->listing_ns != listing_ns) {
		past->news = 0;
		note_use(past, task);
		note_mutex(past, task, mutex);
		past->listing_ns = listing_ns;
	}
	if (!past->news)
		return mutex;
	record.news = past->news;
	record.pid = visible_pid(task);
	record.tid = visible_tid(task);
	__builtin_memcpy(record.name, task->comm, COMM_BYTES);
	record.cpu_ns = past->cpu_ns;
	record.wait_ns = past->wait_ns;
	record.stuck_ns = listing_ns - past->mutex_since_ns;
	bpf_seq_write(seq, &record, sizeof(record));
	return mutex;
}
