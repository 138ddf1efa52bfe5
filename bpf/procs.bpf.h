/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The table of watched processes: an entry lasts from fork until the figures are final. */
#pragma once

#include "namespace.bpf.h"

enum stage {
	STAGE_ALIVE,
	STAGE_EXITED_NO_MM, /* reported by a thread that had let go of the memory already */
	STAGE_EXITED,
	STAGE_DROPPED, /* nothing more is to be sent: it was counted as lost, or reported in full */
};

struct proc {
	__u64 leader; /* the address of its task_struct; set at exit */
	__u32 stage;
	__u32 autoreap; /* the parent ignores SIGCHLD, so there will be no zombie */
	struct fatal_signal fatal_signal;
};

/* Preallocated, like every map here: the exits that matter most come when memory is short. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, SPARE_PROCS);
	__type(key, struct process_id);
	__type(value, struct proc);
} procs SEC(".maps");

/* PIDs that the user named. User space empties it once they are in `procs`. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u8);
} target_pids SEC(".maps");

/*
 * With `follow`, a bit for each PID that is watched but found `procs` full. Without it, that
 * process's descendants would be neither recorded nor counted as lost.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, PID_MAX_LIMIT / 64);
	__type(key, __u32);
	__type(value, __u64);
} overflow_bits SEC(".maps");

static bool any_overflow;

/* settings.command_pid, as the initial PID namespace numbers it. */
static __u32 command_tgid;

/*
 * Entries that the listing has added. A child can be listed before its parent, so to find all
 * descendants of a target, user space lists again until this stops rising.
 */
__u64 procs_added;
/* Set by user space once the processes older than the hooks have their entries. */
bool table_seeded;

static __always_inline struct process_id id_of(struct task_struct *task)
{
	return (struct process_id){
		.start_ns = task->group_leader->start_boottime,
		.tgid = task->tgid,
	};
}

static __always_inline struct proc *find_proc(struct task_struct *task)
{
	struct process_id id = id_of(task);

	return bpf_map_lookup_elem(&procs, &id);
}

static __always_inline __u64 *overflow_word(struct task_struct *task)
{
	__u32 index = (__u32)task->tgid / 64;

	return settings.follow && any_overflow ? bpf_map_lookup_elem(&overflow_bits, &index) : NULL;
}

static __always_inline __u64 overflow_bit(struct task_struct *task)
{
	return 1ULL << (__u32)task->tgid % 64;
}

static __always_inline bool has_overflowed(struct task_struct *task)
{
	__u64 *word = overflow_word(task);

	return word && (*word & overflow_bit(task));
}

/* For a new process: the bit may be left from an earlier owner of its PID. */
static __always_inline void clear_overflow(struct task_struct *task)
{
	__u64 *word = overflow_word(task);

	if (word)
		__sync_fetch_and_and(word, ~overflow_bit(task));
}

/* Whether a process without an entry should have one. */
static __always_inline bool is_wanted(struct task_struct *task, struct task_struct *parent)
{
	__u32 pid = visible_pid(task);

	if (!pid || ((task->flags & PF_KTHREAD) && !settings.kthreads))
		return false;
	if (!settings.selective)
		return true;
	if (bpf_map_lookup_elem(&target_pids, &pid))
		return true;
	return settings.follow &&
	       (find_proc(parent) || has_overflowed(parent) || has_overflowed(task));
}

/* Fails if the table is full, and harmlessly if another CPU came first. */
static __always_inline bool add_proc(struct task_struct *task)
{
	struct process_id id = id_of(task);
	struct proc proc = {};

	if (!bpf_map_update_elem(&procs, &id, &proc, BPF_NOEXIST))
		return true;
	if (settings.follow && !find_proc(task)) {
		__u64 *word;

		any_overflow = true;
		word = overflow_word(task);
		if (word)
			__sync_fetch_and_or(word, overflow_bit(task));
	}
	return false;
}
