/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A death is told in two records. The first is sent while the process still has its memory and
 * names. The outcome follows once it has left the CPU for good: for a short process, most of the
 * runtime is booked only then.
 */
#pragma once

#include "describe.bpf.h"
#include "lives.bpf.h"
#include "usage.bpf.h"

#define WAKE_BYTES (RING_BYTES / 16)
#define OUTCOME_RESERVE_BYTES (RING_BYTES / 8)

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_BYTES);
} ring SEC(".maps");

struct losses losses;

/* Set with a wake-up, cleared by user space once it has emptied the ring. */
__u32 reader_woken;

static __always_inline bool send(void *record, __u64 bytes, __u64 reserve)
{
	__u64 waiting = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
	__u64 wake = BPF_RB_NO_WAKEUP;

	if (waiting > RING_BYTES - reserve)
		return false;
	/* A wake-up costs the dying process more than all the rest, so they are rare. */
	if (waiting > WAKE_BYTES && !reader_woken) {
		reader_woken = true;
		wake = BPF_RB_FORCE_WAKEUP;
	}
	return !bpf_ringbuf_output(&ring, record, bytes, wake);
}

struct site {
	__u64 ip;
	__u64 offset;
	const void *name;
};

static long read_site(struct task_struct *task, struct vm_area_struct *vma, struct site *site)
{
	struct file *file = BPF_CORE_READ(vma, vm_file);

	site->offset = site->ip - vma->vm_start + vma->vm_pgoff * settings.page_bytes;
	site->name = file ? BPF_CORE_READ(file, f_path.dentry, d_name.name) : NULL;
	return 0;
}

static __always_inline void describe_site(struct draft *draft, struct task_struct *task)
{
	struct site site = { .ip = draft->record.death.blow.fault_ip };
	__u64 start = draft->used;

	if (!can_find_vma() || bpf_find_vma(task, site.ip, read_site, &site, 0) || !site.name)
		return;
	append_name(draft, site.name);
	draft->record.site_bytes = draft->used - start;
	draft->record.death.site_offset = site.offset;
}

static __always_inline void describe_args(struct draft *draft, struct mm_struct *mm)
{
	__u64 start = mm->arg_start;
	__u64 bytes = mm->arg_end - start;
	__u64 used = draft->used;

	if (bytes > ARGS_BYTES)
		bytes = ARGS_BYTES;
	if (used > PATHS_BYTES + NAME_BYTES ||
	    bpf_probe_read_user(draft->text + used, bytes, (void *)start))
		return;
	draft->record.args_bytes = bytes;
	draft->used = used + bytes;
}

static __always_inline struct fate read_fate(struct task_struct *leader, bool typed)
{
	struct signal_struct *signal = READ(typed, leader, signal);

	return (struct fate){
		.wait_status = READ(typed, signal, flags) & SIGNAL_GROUP_EXIT
				       ? READ(typed, signal, group_exit_code)
				       : READ(typed, leader, exit_code),
		.oom_victim = READ(typed, signal, oom_mm) != NULL,
	};
}

static __always_inline __u64 runtime_so_far_ns(struct task_struct *task)
{
	__u64 sum = task->signal->sum_sched_runtime + task->se.sum_exec_runtime;

	return task->pid == task->tgid ? sum : sum + task->group_leader->se.sum_exec_runtime;
}

static __always_inline bool send_death(struct task_struct *task, struct life *life, __u32 owner)
{
	struct draft *draft = describe(task, owner, 0);
	struct mm_struct *mm = task->mm;

	if (!draft)
		return false;
	draft->record.kind = RECORD_DEATH;
	draft->record.death.time_ns = bpf_ktime_get_boot_ns();
	draft->record.death.blow = life->blow;
	draft->record.death.runtime_so_far_ns = runtime_so_far_ns(task);
	draft->record.death.fate = read_fate(task->group_leader, true);
	if (mm && (life->blow.flags & BLOW_HAS_IP))
		describe_site(draft, task);
	if (mm && settings.args)
		describe_args(draft, mm);
	return send(draft, draft_bytes(draft), OUTCOME_RESERVE_BYTES);
}

static __always_inline bool wants_no_zombies(struct task_struct *parent)
{
	struct sighand_struct *sighand = parent->sighand;

	return (__u64)sighand->action[SIGCHLD - 1].sa.sa_handler == SIG_IGN ||
	       (sighand->action[SIGCHLD - 1].sa.sa_flags & SA_NOCLDWAIT);
}

/* Called by every exiting thread. Several may see that none is left; one of them speaks. */
static __always_inline int announce_death(__u32 owner)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_struct *leader = task->group_leader;
	__u32 stage, before;
	struct life *life;

	if (task->signal->live.counter)
		return 0;
	life = life_of(task);
	if (!life) {
		if (!is_wanted(task, leader->real_parent))
			return 0;
		adopt(task);
		life = life_of(task);
	}
	if (!life) {
		if (owner == DRAFT_EXIT)
			__sync_fetch_and_add(&losses.table_full, 1);
		return 0;
	}

	if (life->stage >= STAGE_DEAD)
		return 0;
	life->leader = (__u64)leader;
	life->unwaited = wants_no_zombies(leader->real_parent);
	stage = task->mm ? STAGE_DEAD : STAGE_DEAD_BARE;
	before = __sync_val_compare_and_swap(&life->stage, STAGE_ALIVE, stage);
	/* A second, fuller record replaces the first in user space. */
	if (before != STAGE_ALIVE && !(before == STAGE_DEAD_BARE && stage == STAGE_DEAD))
		return 0;
	if (!send_death(task, life, owner) && before == STAGE_ALIVE) {
		life->stage = STAGE_DROPPED;
		__sync_fetch_and_add(&losses.ring_full, 1);
	}
	return 0;
}

/* The same figures as wait4() gives the parent. */
static __always_inline void read_outcome(struct outcome_record *outcome, struct task_struct *leader,
					 const struct life *life, bool reaped, bool typed)
{
	outcome->kind = RECORD_OUTCOME;
	outcome->fate = read_fate(leader, typed);
	read_released(&outcome->usage, READ(typed, leader, signal), typed);
	if (!reaped) {
		add_thread(&outcome->usage, leader, typed);
	} else if (life->unwaited) {
		/* It reaped itself, in the middle of its last time slice. */
		__u64 own_ns = READ(typed, leader, se.sum_exec_runtime);

		if (own_ns > outcome->usage.runtime_ns)
			outcome->usage.runtime_ns = own_ns;
	}
}

/* The leader's task_struct is about to go. */
static __always_inline void close_life(struct task_struct *leader)
{
	struct outcome_record outcome = {
		.id = { .start_ns = leader->start_boottime, .tgid = leader->tgid },
	};
	struct life *life = bpf_map_lookup_elem(&lives, &outcome.id);

	if (!life)
		return;
	if (life->stage == STAGE_DEAD || life->stage == STAGE_DEAD_BARE) {
		read_outcome(&outcome, leader, life, true, true);
		send(&outcome, sizeof(outcome), 0);
	} else if (life->stage == STAGE_ALIVE && settings.exits) {
		__sync_fetch_and_add(&losses.hook_skipped, 1);
	}
	bpf_map_delete_elem(&lives, &outcome.id);
}

static __always_inline bool has_left_cpu(struct task_struct *task)
{
	if (BPF_CORE_READ(task, __state) != TASK_DEAD)
		return false;
	return !bpf_core_field_exists(task->on_cpu) || !BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

/* An entry outlives its task when the kernel skips the hook on freeing, as it sometimes does. */
static __always_inline bool still_exists(struct task_struct *leader, __u64 start_ns)
{
	return BPF_CORE_READ(leader, usage.refs.counter) > 0 &&
	       BPF_CORE_READ(leader, start_boottime) == start_ns;
}

/*
 * Run by user space for a death whose outcome has not come: a zombie, or a task that waits for
 * RCU. Arguments: start_ns, tgid, and whether to take the figures even if they are not final.
 * Returns whether it has sent an answer; if close_life() has too, the first counts.
 */
SEC("raw_tp")
int settle(const __u64 *args)
{
	struct outcome_record outcome = {
		.kind = RECORD_GONE,
		.id = { .start_ns = args[0], .tgid = args[1] },
	};
	struct life *life = bpf_map_lookup_elem(&lives, &outcome.id);
	struct task_struct *leader = life ? (void *)life->leader : NULL;

	if (life && still_exists(leader, outcome.id.start_ns)) {
		int threads = BPF_CORE_READ(leader, signal, nr_threads);

		if (!args[2] && (threads > 1 || !has_left_cpu(leader)))
			return false;
		read_outcome(&outcome, leader, life, threads == 0, false);
		/* Reaped meanwhile, its time may count twice; freed, it may be another's. */
		if ((threads && BPF_CORE_READ(leader, exit_state) == EXIT_DEAD) ||
		    !still_exists(leader, outcome.id.start_ns))
			return false;
	}
	if (!send(&outcome, sizeof(outcome), 0))
		return false;
	bpf_map_delete_elem(&lives, &outcome.id);
	return true;
}
