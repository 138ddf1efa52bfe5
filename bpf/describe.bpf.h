/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Filling in a process_record. Some functions are global on purpose: the verifier checks a global
 * function once, and not again for each turn of the loop that calls it.
 */
#pragma once

#include "cgroups.bpf.h"
#include "namespace.bpf.h"

#define MAX_PATH_STEPS 128
#define PATH_TICKS 4
#define FD_CHUNK_WORDS 16ULL

/* A cached path is valid while `node`, `check` and `epoch` stay the same. */
struct known_path {
	__u64 node;
	__u64 check;
	__u64 epoch; /* 0 if there is none */
	__u64 bytes;
};

/* Where a record is put together: it is too large for the BPF stack. */
struct scratch {
	struct process_record record;
	char text[PATHS_BYTES + NAME_BYTES + ARGS_BYTES + 8];
	__u64 used;
	__u64 node; /* the position of a walk towards the root */
	__u64 mount;
	__u64 mount_root;
	__u64 root_node; /* where the walk ends */
	__u64 root_mount;
	/* The two paths at the start of `text`, which the next process often shares. */
	struct known_path exe;
	__u64 exe_dentry;
	struct known_path cgroup;
	struct known_path css_set;
	__u64 cgroups_id;
	/* The position of a walk through the bitmap of open files. */
	struct {
		__u64 next;
		__u64 left;
		__u64 words[FD_CHUNK_WORDS];
	} fds;
};

/* One program can interrupt another on the same CPU, though never itself, so each has a buffer. */
enum scratch_owner {
	SCRATCH_LISTING,
	SCRATCH_EXIT,
	SCRATCH_EARLY_EXIT,
	SCRATCH_SPARE_EARLY_EXIT,
	SCRATCH_EXIT_SIGNAL,
	SCRATCH_EXEC,
	SCRATCH_EXEC_TWIN,
	SCRATCH_OWNERS,
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, SCRATCH_OWNERS);
	__type(key, __u32);
	__type(value, struct scratch);
} scratch_buffers SEC(".maps");

enum step {
	STEP_ON,
	STEP_DONE,
	STEP_FAILED,
};

static __always_inline enum step append_name(struct scratch *scratch, const void *name)
{
	__u64 used = scratch->used;
	long bytes;

	if (used > PATHS_BYTES)
		return STEP_FAILED;
	bytes = bpf_probe_read_kernel_str(scratch->text + used, NAME_BYTES, name);
	if (bytes <= 0)
		return STEP_FAILED;
	scratch->used = used + bytes;
	return STEP_ON;
}

__noinline int step_up_dentry(struct scratch *scratch)
{
	__u64 mnt_offset = bpf_core_field_offset(struct mount, mnt);
	struct dentry *dentry, *parent;
	struct mount *mount;

	if (!scratch)
		return STEP_FAILED;
	if (scratch->node == scratch->root_node && scratch->mount == scratch->root_mount)
		return STEP_DONE;
	dentry = (void *)scratch->node;
	mount = (void *)(scratch->mount - mnt_offset);
	if (scratch->node == scratch->mount_root) {
		struct mount *outer = BPF_CORE_READ(mount, mnt_parent);

		scratch->node = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
		scratch->mount = (__u64)outer + mnt_offset;
		scratch->mount_root = (__u64)BPF_CORE_READ(outer, mnt.mnt_root);
		return outer == mount ? STEP_DONE : STEP_ON;
	}
	if (append_name(scratch, BPF_CORE_READ(dentry, d_name.name)) == STEP_FAILED)
		return STEP_FAILED;
	parent = BPF_CORE_READ(dentry, d_parent);
	scratch->node = (__u64)parent;
	/* A memfd is its own parent. */
	return parent == dentry ? STEP_DONE : STEP_ON;
}

__noinline int step_up_cgroup(struct scratch *scratch)
{
	struct kernfs_node *node;

	if (!scratch)
		return STEP_FAILED;
	node = (void *)scratch->node;
	scratch->node = (__u64)kernfs_parent(node);
	if ((__u64)node == recorder_ns.root_cgroup || !scratch->node)
		return STEP_DONE;
	return append_name(scratch, BPF_CORE_READ(node, name));
}

/* Returns the path's length. One that does not fit is left out whole: a part would mislead. */
static __always_inline __u16 append_path(struct scratch *scratch, int (*step_up)(struct scratch *))
{
	__u64 start = scratch->used;
	int step = STEP_ON;

	for (int i = 0; i < MAX_PATH_STEPS && step == STEP_ON; i++)
		step = step_up(scratch);
	if (step != STEP_DONE || scratch->used >= PATHS_BYTES)
		scratch->used = start;
	else if (scratch->used == start)
		scratch->text[scratch->used++ & (PATHS_BYTES - 1)] = '\0';
	return scratch->used - start;
}

__noinline int walk_exe_path(struct scratch *scratch, __u64 exe_file)
{
	struct file *file = (void *)exe_file;

	if (!scratch)
		return 0;
	scratch->node = (__u64)BPF_CORE_READ(file, f_path.dentry);
	scratch->mount = (__u64)BPF_CORE_READ(file, f_path.mnt);
	scratch->mount_root = (__u64)BPF_CORE_READ(file, f_path.mnt, mnt_root);
	scratch->root_node = recorder_ns.root_dentry;
	scratch->root_mount = recorder_ns.root_mount;
	scratch->exe.bytes = append_path(scratch, step_up_dentry);
	return 0;
}

/* Leaves in `text` the current task's working directory, as it sees it. Returns the length. */
__noinline int walk_working_directory(struct scratch *scratch)
{
	struct fs_struct *fs = bpf_get_current_task_btf()->fs;

	if (!scratch)
		return 0;
	scratch->used = 0;
	scratch->node = (__u64)BPF_CORE_READ(fs, pwd.dentry);
	scratch->mount = (__u64)BPF_CORE_READ(fs, pwd.mnt);
	scratch->mount_root = (__u64)BPF_CORE_READ(fs, pwd.mnt, mnt_root);
	scratch->root_node = (__u64)BPF_CORE_READ(fs, root.dentry);
	scratch->root_mount = (__u64)BPF_CORE_READ(fs, root.mnt);
	return append_path(scratch, step_up_dentry);
}

__noinline int walk_cgroup_path(struct scratch *scratch)
{
	if (!scratch)
		return 0;
	scratch->node = scratch->cgroup.node;
	scratch->cgroup.bytes = append_path(scratch, step_up_cgroup);
	return 0;
}

struct rss_sum {
	__s64 pages[NR_MM_COUNTERS];
	__u64 parts[NR_MM_COUNTERS]; /* per-CPU pointers */
};

/* Each CPU holds back up to a batch of pages from the shared count. This adds one CPU's part. */
__noinline int add_cpu_parts(struct rss_sum *sum, __u32 cpu)
{
	__s32 parts[NR_MM_COUNTERS] = {};
	__u64 offset = recorder_ns.cpu_offset[cpu % MAX_CPUS];

	if (!sum || !sum->parts[0])
		return 0;
	/* Since 6.6 the counters are allocated together. */
	if (sum->parts[1] == sum->parts[0] + 4 && sum->parts[2] == sum->parts[0] + 8 &&
	    sum->parts[3] == sum->parts[0] + 12)
		bpf_probe_read_kernel(parts, sizeof(parts), (void *)(sum->parts[0] + offset));
	else
		for (int i = 0; i < NR_MM_COUNTERS; i++)
			bpf_probe_read_kernel(&parts[i], sizeof(parts[i]),
					      (void *)(sum->parts[i] + offset));
	for (int i = 0; i < NR_MM_COUNTERS; i++)
		sum->pages[i] += parts[i];
	return 0;
}

static __always_inline void read_percpu_rss(struct mm_struct *mm, struct rss_sum *sum)
{
#define COUNTERS(field)                                                            \
	{                                                                          \
		(__s64) mm->rss_stat[0].field, (__s64)mm->rss_stat[1].field,       \
			(__s64)mm->rss_stat[2].field, (__s64)mm->rss_stat[3].field \
	}
	/* A kernel without SMP has only the shared counts. */
	if (bpf_core_field_exists(struct percpu_counter, counters))
		*sum = (struct rss_sum){ COUNTERS(count), COUNTERS(counters) };
	else
		*sum = (struct rss_sum){ .pages = COUNTERS(count) };
#undef COUNTERS
	for (__u32 cpu = 0; cpu < settings.cpus && cpu < MAX_CPUS; cpu++)
		add_cpu_parts(sum, cpu);
}

static __always_inline void describe_counters(struct process_record *record,
					      struct task_struct *task, struct mm_struct *mm)
{
	struct rss_sum sum = {};
	__s64 *pages = sum.pages;

	if (rss_is_percpu())
		read_percpu_rss(mm, &sum);
	else
		read_atomic_rss(task, mm, pages);
	for (int i = 0; i < NR_MM_COUNTERS; i++)
		pages[i] = pages[i] < 0 ? 0 : pages[i];
	record->rss_pages = pages[MM_FILEPAGES] + pages[MM_ANONPAGES] + pages[MM_SHMEMPAGES];
	record->anon_pages = pages[MM_ANONPAGES];
	record->shmem_pages = pages[MM_SHMEMPAGES];
	record->swap_pages = pages[MM_SWAPENTS];
	/* Last, since the flag is set before the counts begin to fall. */
	record->flags |= mm_was_reaped(mm) ? RECORD_MM_REAPED : RECORD_HAS_COUNTERS;
}

static __always_inline void describe_memory(struct process_record *record, struct task_struct *task)
{
	struct mm_struct *mm = task->mm;

	if (!mm || (record->flags & RECORD_KTHREAD))
		return;
	record->flags |= RECORD_HAS_MM;
	record->mm_id = (__u64)mm;
	record->vss_pages = mm->total_vm;
	/* Not signal->maxrss, which after a vfork includes the spawner's peak. */
	record->peak_pages = mm->hiwater_rss;
	record->env_end = mm->env_end;
	describe_counters(record, task, mm);
}

/* Returns whether the cached path is still valid. */
static __always_inline bool set_known_path(struct known_path *path, __u64 node, __u64 check,
					   __u64 epoch)
{
	bool same = path->node == node && path->check == check && path->epoch == epoch;

	path->node = node;
	path->check = check;
	path->epoch = epoch;
	return same;
}

/*
 * A walk to the root takes several helper calls for each name, so a path is used again for a few
 * ticks. The hash of a file's name changes when it is renamed or moved.
 */
static __always_inline void describe_paths(struct scratch *scratch, struct task_struct *task)
{
	struct process_record *record = &scratch->record;
	struct mm_struct *mm = record->flags & RECORD_HAS_MM ? task->mm : NULL;
	struct file *exe = mm ? mm->exe_file : NULL;
	struct dentry *dentry = exe ? exe->f_path.dentry : NULL;
	__u64 epoch = bpf_jiffies64() / PATH_TICKS + 1;

	if (!set_known_path(&scratch->exe, exe ? (__u64)exe->f_path.mnt : 0,
			    dentry ? dentry->d_name.hash : 0, epoch) ||
	    scratch->exe_dentry != (__u64)dentry) {
		scratch->exe_dentry = (__u64)dentry;
		scratch->exe.bytes = scratch->cgroup.epoch = 0;
		if (exe)
			walk_exe_path(scratch, address_of(exe));
	}
	if (dentry && !dentry->d_hash.pprev)
		record->flags |= RECORD_EXE_DELETED;
	scratch->used = record->exe_bytes = scratch->exe.bytes;
	if (!bpf_core_field_exists(task->cgroups))
		return;
	if (!set_known_path(&scratch->cgroup, (__u64)task->cgroups->dfl_cgrp->kn,
			    task->cgroups->dfl_cgrp->kn->id, epoch))
		walk_cgroup_path(scratch);
	if (settings.activity &&
	    !set_known_path(&scratch->css_set, (__u64)task->cgroups, scratch->cgroup.check, epoch))
		scratch->cgroups_id =
			identify_cgroups(address_of(task->cgroups), scratch->cgroup.check);
	record->cgroups_id = scratch->cgroups_id;
	record->cgroup_bytes = scratch->cgroup.bytes;
	scratch->used = scratch->exe.bytes + scratch->cgroup.bytes;
}

static __always_inline struct scratch *scratch_of(__u32 owner)
{
	return bpf_map_lookup_elem(&scratch_buffers, &owner);
}

/* Starts a record with what live rows and exits have in common. */
static __always_inline struct scratch *describe(struct task_struct *task, __u32 owner)
{
	struct scratch *scratch = scratch_of(owner);
	struct task_struct *leader = task->group_leader;
	struct task_struct *parent = leader->real_parent;
	struct process_record *record;

	if (!scratch)
		return NULL;
	record = &scratch->record;
	__builtin_memset(record, 0, sizeof(*record));
	scratch->used = 0;

	record->id.start_ns = leader->start_boottime;
	record->id.tgid = task->tgid;
	record->pid = visible_pid(task);
	record->ppid = visible_pid(parent);
	record->uid = leader->real_cred->uid.val;
	record->euid = leader->real_cred->euid.val;
	__builtin_memcpy(record->comm, leader->comm, COMM_BYTES);
	if (record->ppid)
		__builtin_memcpy(record->parent_comm, parent->group_leader->comm, COMM_BYTES);
	if (task->flags & PF_KTHREAD)
		record->flags |= RECORD_KTHREAD;
	if (task->vfork_done)
		record->flags |= RECORD_BORROWED_MM;

	if (owner != SCRATCH_EXIT_SIGNAL)
		describe_memory(record, task);
	describe_paths(scratch, task);
	return scratch;
}

static __always_inline __u64 scratch_bytes(const struct scratch *scratch)
{
	__u64 used = scratch->used;

	return sizeof(scratch->record) +
	       (used < sizeof(scratch->text) ? used : sizeof(scratch->text));
}
