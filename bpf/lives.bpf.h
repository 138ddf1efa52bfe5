/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The table of watched processes: an entry lasts from fork until the figures are final. */
#pragma once

#include "home.bpf.h"

enum stage {
	STAGE_ALIVE,
	STAGE_DEAD_BARE, /* announced by a thread that had let go of the memory already */
	STAGE_DEAD,
	STAGE_DROPPED, /* not announced, and counted as lost */
};

struct life {
	__u64 leader; /* its task_struct; set at death */
	__u32 stage;
	__u32 unwaited; /* the parent has asked for no zombies */
	struct blow blow;
};

/* Preallocated, like every map here: the deaths that matter most come when memory is short. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, SPARE_LIVES);
	__type(key, struct process_id);
	__type(value, struct life);
} lives SEC(".maps");

/* PIDs that the user named. User space empties it once they are in `lives`. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u8);
} chosen SEC(".maps");

/* That of settings.command_pid, in the initial namespace. */
static __u32 command_tgid;

/* Changes whenever the listing adopts a process: a family is complete when it stands still. */
__u64 adoptions;
/* Set by user space once the processes older than the hooks have their entries. */
bool table_seeded;

static __always_inline struct process_id id_of(struct task_struct *task)
{
	return (struct process_id){
		.start_ns = task->group_leader->start_boottime,
		.tgid = task->tgid,
	};
}

static __always_inline struct life *life_of(struct task_struct *task)
{
	struct process_id id = id_of(task);

	return bpf_map_lookup_elem(&lives, &id);
}

/* Whether a process without an entry should have one. */
static __always_inline bool is_wanted(struct task_struct *task, struct task_struct *parent)
{
	__u32 pid = visible_pid(task);

	if (!pid || ((task->flags & PF_KTHREAD) && !settings.kthreads))
		return false;
	if (!settings.selective)
		return true;
	return bpf_map_lookup_elem(&chosen, &pid) || (settings.follow && life_of(parent));
}

/* Fails if the table is full, and harmlessly if another CPU came first. */
static __always_inline bool adopt(struct task_struct *task)
{
	struct process_id id = id_of(task);
	struct life life = {};

	return !bpf_map_update_elem(&lives, &id, &life, BPF_NOEXIST);
}
