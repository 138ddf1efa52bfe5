/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The table of watched processes: an entry lasts from fork until the figures are final. */
#pragma once

#include "sockets.bpf.h"

#define ANY_MAXRSS 0xffffffffU
#define FORK_GROWTH_BYTES (1 << 20) /* what a child may touch on its way to an exec */

enum stage {
	STAGE_ALIVE,
	STAGE_EXITED_NO_MM, /* reported by a thread that had let go of the memory already */
	STAGE_EXITED,
	STAGE_DROPPED, /* nothing more is to be sent: it was counted as lost, or reported in full */
};

struct proc {
	__u64 leader; /* the address of its task_struct; set at exit */
	__u32 stage;
	__u8 autoreap;	      /* the parent ignores SIGCHLD, so there will be no zombie */
	__u8 streams_written; /* a bit for each enum stream */
	__u8 stack_taken;
	__u8 waiters_taken; /* further stacks at its death; see dying.bpf.h */
	__u8 runners_taken;
	__u8 had_many_threads;
	__u8 received_signal; /* the one from outside that is likeliest to make it exit; or 0 */
	__u8 is_helper : 1;   /* the recorder's child: its crash must not need a helper */
	__u8 born_with_client : 1; /* see SOCKET_INHERITED */
	__u32 told_ms;		   /* of the latest signal from anyone but its children; or 0 */
	struct fatal_signal fatal_signal;
	__u64 exited_wait_ns; /* see has_had_threads() */

	/* An exec ID is the kernel's count of execs, kept over a fork. */
	__u64 image;
	__u64 birth_image;
	__u32 image_exec_id; /* if the task's differs, there was an exec that no hook saw */
	__u32 birth_exec_id;
	__u32 birth_comm; /* a hash; 0 if it was born of a renamed process */
	__u32 first_ppid; /* 0 if the fork was not seen */

	/* In pages. If an exec raises signal->maxrss above this, it ended a larger program. */
	__u32 known_maxrss;
	__u32 earlier_peak_pages;
	__u64 earlier_image;
};

/* Preallocated, like every map here: the exits that matter most come when memory is short. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, SPARE_PROCS);
	__type(key, struct process_id);
	__type(value, struct proc);
} procs SEC(".maps");

/*
 * Tried before `procs`: a slot for each new process, indexed by the low bits of its PID. It takes
 * no lock, and PIDs come in order, so it costs a fraction of the hash table. A process whose slot
 * is taken goes into `procs`.
 */
struct young_proc {
	struct process_id id; /* its tgid is 0 while the slot is free */
	struct proc proc;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, YOUNG_PROCS);
	__type(key, __u32);
	__type(value, struct young_proc);
} young_procs SEC(".maps");

/* PIDs that the user named. User space empties it once they are in `procs`. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u8);
} target_pids SEC(".maps");

/*
 * With `follow`, a bit for each PID that is watched but found `procs` full. Without the bit, that
 * process's descendants would be neither recorded nor counted as lost.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, PID_MAX_LIMIT / 64);
	__type(key, __u32);
	__type(value, __u64);
} overflow_bits SEC(".maps");

static bool any_overflow;

static __u64 images;

/* settings.command_pid, as the initial PID namespace numbers it. */
static __u32 command_tgid;

/*
 * Entries that the listing has added. A child can be listed before its parent, so to find all
 * descendants of a target, user space lists again until this stops rising.
 */
__u64 procs_added;
/* Set by user space once the processes older than the hooks have their entries. */
bool table_seeded;

static __always_inline struct young_proc *place_of(const struct process_id *id)
{
	__u32 index = id->tgid & (settings.young_procs - 1);

	return settings.young_procs ? bpf_map_lookup_elem(&young_procs, &index) : NULL;
}

static __always_inline bool holds(const struct young_proc *place, const struct process_id *id)
{
	return place && place->id.tgid == id->tgid && place->id.start_ns == id->start_ns;
}

static __always_inline struct proc *find_proc_by_id(const struct process_id *id)
{
	struct young_proc *place = place_of(id);

	return holds(place, id) ? &place->proc : bpf_map_lookup_elem(&procs, id);
}

static __always_inline struct proc *find_proc(struct task_struct *task)
{
	struct process_id id = id_of(task);

	return find_proc_by_id(&id);
}

static __always_inline void delete_proc(const struct process_id *id)
{
	struct young_proc *place = place_of(id);

	if (holds(place, id))
		__sync_val_compare_and_swap(&place->id.tgid, id->tgid, 0);
	else
		bpf_map_delete_elem(&procs, id);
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

static __always_inline __u64 new_image(void)
{
	return __sync_fetch_and_add(&images, 1) + 1;
}

/* 0 if the image is not known. */
static __always_inline __u64 image_of(struct task_struct *task, const struct proc *proc)
{
	return proc->image_exec_id == (__u32)task->self_exec_id ? proc->image : 0;
}

/* Never 0. */
static __always_inline __u32 hash_comm(struct task_struct *leader)
{
	const __u64 odd = 0x9e3779b97f4a7c15;
	__u64 words[COMM_BYTES / 8];

	__builtin_memcpy(words, leader->comm, COMM_BYTES);
	return (words[0] * odd + words[1]) * odd >> 32 | 1;
}

/* Whether the process has changed its Comm without an exec, as a server's workers do. */
static __always_inline bool is_renamed(struct task_struct *task, const struct proc *proc)
{
	struct task_struct *leader = task->group_leader;

	return (leader->flags & PF_FORKNOEXEC) && hash_comm(leader) != proc->birth_comm;
}

/* The image that gives a process its Program; 0 if none does. `proc` may be NULL. */
static __always_inline __u64 naming_image(struct task_struct *task, const struct proc *proc)
{
	return proc && !is_renamed(task, proc) ? image_of(task, proc) : 0;
}

static __always_inline void describe_image(struct process_record *record, struct task_struct *task,
					   const struct proc *proc)
{
	if (!proc)
		return;
	record->image = image_of(task, proc);
	record->birth_image = proc->birth_image;
	record->earlier_image = proc->earlier_image;
	record->earlier_peak_pages = proc->earlier_peak_pages;
	record->first_ppid = proc->first_ppid;
	record->execs = (__u32)task->self_exec_id - proc->birth_exec_id;
	record->flags |= RECORD_HAS_EXECS | (is_renamed(task, proc) ? RECORD_RENAMED : 0);
	record->flags |= task->group_leader->flags & PF_FORKNOEXEC ? RECORD_FORKED_ONLY : 0;
}

/* The part of a child's peak RSS that is inherited from its parent. After a vfork, all of it. */
static __always_inline __u32 inherited_maxrss(struct task_struct *task)
{
	if (!(task->flags & PF_FORKNOEXEC))
		return task->signal->maxrss;
	return task->vfork_done ? ANY_MAXRSS
				: task->mm->hiwater_rss + FORK_GROWTH_BYTES / settings.page_bytes;
}

/* The entry for a process whose birth was not seen. User space names it from its memory. */
static __always_inline struct proc proc_of_older(struct task_struct *task)
{
	return (struct proc){
		.known_maxrss = inherited_maxrss(task),
		.image = new_image(),
		.image_exec_id = task->self_exec_id,
		.birth_exec_id = task->parent_exec_id,
		.birth_comm = hash_comm(task->group_leader),
	};
}

static __always_inline struct proc proc_of_child(struct task_struct *child,
						 struct task_struct *parent)
{
	const struct proc *parent_proc = find_proc(parent);
	__u64 image = parent_proc ? image_of(parent, parent_proc) : 0;

	return (struct proc){
		.known_maxrss = inherited_maxrss(child),
		.image = image ? image : new_image(),
		.birth_image = naming_image(parent, parent_proc),
		.born_with_client =
			settings.exits && !child->vfork_done && has_just_accepted(parent),
		.image_exec_id = child->self_exec_id,
		.birth_exec_id = child->self_exec_id,
		.birth_comm = parent_proc && is_renamed(parent, parent_proc) ? 0 : hash_comm(child),
		.first_ppid = visible_pid(child->real_parent),
		.is_helper = (__u64)parent->signal == recorder_ns.signal,
	};
}

/* Fails if the table is full; and with BPF_NOEXIST, harmlessly, if another CPU came first. */
static __always_inline bool add_proc(struct task_struct *task, const struct proc *proc, __u64 flag)
{
	struct process_id id = id_of(task);

	if (!bpf_map_update_elem(&procs, &id, proc, flag))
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

static __always_inline bool add_older_proc(struct task_struct *task)
{
	const struct proc proc = proc_of_older(task);

	return add_proc(task, &proc, BPF_NOEXIST);
}

/*
 * At a fork. A listing can meet the child just before this, and add it to `procs` as if it were
 * older than the run. So that entry is replaced, and young_procs is used only after table_seeded.
 */
static __always_inline void add_child(struct task_struct *child, const struct proc *proc)
{
	struct process_id id = id_of(child);
	struct young_proc *place = table_seeded ? place_of(&id) : NULL;

	if (!place || __sync_val_compare_and_swap(&place->id.tgid, 0, id.tgid)) {
		add_proc(child, proc, BPF_ANY);
		return;
	}
	place->proc = *proc;
	place->id.start_ns = id.start_ns;
}
