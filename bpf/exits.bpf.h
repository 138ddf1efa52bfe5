/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * An exit is reported in two records. The exit event is sent while the process still has its memory
 * and its names. The final stats follow once it has left the CPU for good, because most of a short
 * process's runtime is added to its counters only then.
 */
#pragma once

#include "dying.bpf.h"
#include "files.bpf.h"
#include "rescue.bpf.h"
#include "ring.bpf.h"
#include "senders.bpf.h"
#include "stderr.bpf.h"
#include "usage.bpf.h"

static __always_inline void describe_site(struct scratch *scratch, struct task_struct *task)
{
	__u64 ip = scratch->record.exit_event.fatal_signal.fault_ip, start = scratch->used;
	struct vm_area_struct *vma = (void *)find_vma(task, ip);
	const void *name = BPF_CORE_READ(vma, vm_file, f_path.dentry, d_name.name);

	if (!name)
		return;
	append_name(scratch, name);
	scratch->record.site_bytes = scratch->used - start;
	scratch->record.exit_event.site_offset = ip - BPF_CORE_READ(vma, vm_start) +
						 BPF_CORE_READ(vma, vm_pgoff) * settings.page_bytes;
}

/* The cgroup may be gone by the time that user space hears of the kill. */
__noinline int describe_full_cgroup(struct scratch *scratch, __u64 task)
{
	if (!scratch)
		return 0;
	scratch->node =
		node_of_memory_limit(task, scratch->record.exit_event.fatal_signal.limit_levels_up);
	scratch->record.site_bytes = append_path(scratch, step_up_cgroup);
	return 0;
}

/* The same bytes as /proc/PID/cmdline gives. */
static __always_inline void describe_args(struct scratch *scratch, struct mm_struct *mm)
{
	__u64 start = mm->arg_start, end = mm->arg_end, used = scratch->used;
	__u64 bytes = end - start;
	char last = 0;

	if (used > PATHS_BYTES + NAME_BYTES)
		return;
	bpf_probe_read_user(&last, 1, (void *)(end - 1));
	if (last) {
		/* setproctitle() has written over the end, so the title goes on up to a NUL. */
		long length = bpf_probe_read_user_str(scratch->text + used, ARGS_BYTES + 1,
						      (void *)start);

		bytes = length > 0 ? length : 0;
	} else {
		if (bytes > ARGS_BYTES)
			bytes = ARGS_BYTES;
		if (bpf_probe_read_user(scratch->text + used, bytes, (void *)start))
			return;
	}
	scratch->record.args_bytes = bytes;
	scratch->used = used + bytes;
}

static __always_inline struct exit_status read_exit_status(struct task_struct *leader,
							   const struct proc *proc, bool typed)
{
	struct signal_struct *signal = READ(typed, leader, signal);

	return (struct exit_status){
		.wait_status = READ(typed, signal, flags) & SIGNAL_GROUP_EXIT
				       ? READ(typed, signal, group_exit_code)
				       : READ(typed, leader, exit_code),
		.oom_victim = READ(typed, signal, oom_mm) != NULL,
		.handler_exited = (proc->fatal_signal.flags & SIGNAL_HANDLER_EXITED) != 0,
	};
}

static __always_inline __u64 runtime_so_far_ns(struct task_struct *task)
{
	__u64 sum = task->signal->sum_sched_runtime + task->se.sum_exec_runtime;

	return task->pid == task->tgid ? sum : sum + task->group_leader->se.sum_exec_runtime;
}

/* Of a process that called exit: the signal that it had taken. User space judges by its age. */
static __always_inline void describe_received(struct fatal_signal *fatal, struct process_id id,
					      __u32 signal)
{
	const struct fatal_signal *handled =
		fatal->signal == signal ? NULL : find_earlier_signal(id, signal);

	if (handled)
		*fatal = *handled;
	if (fatal->signal == signal)
		fatal->flags |= SIGNAL_SURVIVED;
}

/* Turns the record that describe() has begun into an exit event. */
static __always_inline void describe_exit(struct scratch *scratch, struct task_struct *task,
					  const struct proc *proc)
{
	struct process_record *record = &scratch->record;
	struct fatal_signal *fatal = &record->exit_event.fatal_signal;
	struct task_struct *parent = task->group_leader->real_parent;
	__u32 signal;

	record->kind = RECORD_EXIT_EVENT;
	describe_image(record, task, proc);
	record->exit_event.parent_image = naming_image(parent, find_proc(parent));
	record->exit_event.runtime_so_far_ns = runtime_so_far_ns(task);
	record->exit_event.exit_status = read_exit_status(task->group_leader, proc, true);
	*fatal = proc->fatal_signal;
	signal = record->exit_event.exit_status.wait_status & 0x7f;
	if (signal && signal != fatal->signal && !(fatal->flags & SIGNAL_DUMPED)) {
		const struct fatal_signal *earlier = find_earlier_signal(record->id, signal);

		if (earlier)
			*fatal = *earlier;
	}
	if (!signal && proc->received_signal && !(fatal->flags & SIGNAL_HANDLER_EXITED))
		describe_received(fatal, record->id, proc->received_signal);
	if ((record->flags & RECORD_HAS_MM) && (fatal->flags & SIGNAL_HAS_IP))
		describe_site(scratch, task);
	else if (fatal->flags & SIGNAL_AT_MEMORY_LIMIT)
		describe_full_cgroup(scratch, address_of(task));
}

static __always_inline bool send_exit_event(struct task_struct *task, struct proc *proc,
					    __u32 owner)
{
	struct scratch *scratch = describe(task, owner);
	struct mm_struct *mm = owner == SCRATCH_EXIT_SIGNAL ? NULL : task->mm;

	if (!scratch)
		return false;
	describe_exit(scratch, task, proc);
	if (owner == SCRATCH_EXIT_SIGNAL && !describe_rescued(&scratch->record, task))
		__sync_fetch_and_add(&losses.memory, 1);
	if (settings.activity && owner != SCRATCH_EXIT_SIGNAL)
		describe_files(scratch, task);
	if (mm && scratch->record.exit_event.exit_status.wait_status) {
		scratch->record.flags |= RECORD_HAS_SOCKET_USE;
		scratch->record.exit_event.socket_use =
			proc->born_with_client ? SOCKET_INHERITED : use_of_sockets();
	}
	if (mm && settings.args)
		describe_args(scratch, mm);
	/* As late as can be, so that whatever died before a given moment is in the ring by then. */
	scratch->record.exit_event.time_ns = bpf_ktime_get_boot_ns();
	/* User space may hold a deleted executable open, which keeps its mount busy. */
	return send_and_wake(scratch, scratch_bytes(scratch), EXIT_RESERVE_BYTES,
			     may_start_listening(&scratch->record) ||
				     (scratch->record.flags & RECORD_EXE_DELETED));
}

static __always_inline bool parent_ignores_sigchld(struct task_struct *parent)
{
	struct sighand_struct *sighand = parent->sighand;

	return (__u64)sighand->action[SIGCHLD - 1].sa.sa_handler == SIG_IGN ||
	       (sighand->action[SIGCHLD - 1].sa.sa_flags & SA_NOCLDWAIT);
}

/*
 * Threads that exit together can each see that none is left, so a compare-and-swap on the stage
 * picks the one that reports. Not inlined: its frame and those of stacks.bpf.h would not fit on the
 * BPF stack together.
 */
static __noinline int report_process(__u32 owner)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_struct *leader = task->group_leader;
	struct proc *proc = find_proc(task);
	__u32 stage, before;

	if (!proc) {
		/* By the time of SIGCHLD, the exit may be reported and its entry dropped. */
		if (owner == SCRATCH_EXIT_SIGNAL || !is_wanted(task, leader->real_parent))
			return 0;
		add_older_proc(task);
		proc = find_proc(task);
	}
	if (!proc) {
		if (owner == SCRATCH_EXIT)
			__sync_fetch_and_add(&losses.table_full, 1);
		return 0;
	}

	if (proc->stage >= (owner == SCRATCH_EXIT_SIGNAL ? STAGE_EXITED_NO_MM : STAGE_EXITED))
		return 0;
	proc->leader = (__u64)leader;
	proc->autoreap = parent_ignores_sigchld(leader->real_parent);
	stage = task->mm ? STAGE_EXITED : STAGE_EXITED_NO_MM;
	before = __sync_val_compare_and_swap(&proc->stage, STAGE_ALIVE, stage);
	/* A thread that still has the memory reports again, and user space keeps that record. */
	if (before != STAGE_ALIVE && !(before == STAGE_EXITED_NO_MM && stage == STAGE_EXITED))
		return 0;
	if (!send_exit_event(task, proc, owner) && before == STAGE_ALIVE) {
		proc->stage = STAGE_DROPPED;
		__sync_fetch_and_add(&losses.ring_full, 1);
	}
	if (settings.last_words) {
		struct exit_status status = read_exit_status(leader, proc, true);

		if (status.wait_status || status.handler_exited)
			send_words(proc, scratch_of(owner));
		forget_words(proc);
	}
	return 0;
}

/* Called by every exiting thread, but only the last one ends the process. */
static __always_inline int report_exit_without_stack(__u32 owner)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (owner != SCRATCH_EXIT_SIGNAL)
		keep_thread_wait(task, owner == SCRATCH_EXIT);
	if (!task->signal->live.counter)
		report_process(owner);
	return 0;
}

static __always_inline int report_exit(__u32 owner)
{
	if (bpf_get_current_task_btf()->mm)
		examine_dying_thread();
	return report_exit_without_stack(owner);
}

/*
 * A core dump comes before the exit, and can take minutes. So at the end of a run a process that is
 * dumping is reported from the listing, or its crash would be missed.
 */
static __always_inline void report_dumping(struct scratch *scratch, struct task_struct *task)
{
	struct final_stats none = { .kind = RECORD_NO_FINAL_STATS, .id = scratch->record.id };
	struct proc *proc = find_proc(task);

	if (!proc ||
	    __sync_val_compare_and_swap(&proc->stage, STAGE_ALIVE, STAGE_DROPPED) != STAGE_ALIVE)
		return;
	describe_exit(scratch, task, proc);
	scratch->record.exit_event.fatal_signal.flags |= SIGNAL_DUMPED;
	scratch->record.exit_event.time_ns = bpf_ktime_get_boot_ns();
	if (send(scratch, scratch_bytes(scratch), EXIT_RESERVE_BYTES))
		send(&none, sizeof(none), 0);
	else
		__sync_fetch_and_add(&losses.ring_full, 1);
}

/* The same figures as wait4() gives the parent. */
static __always_inline void read_final_stats(struct final_stats *stats, struct task_struct *leader,
					     const struct proc *proc, bool reaped, bool typed)
{
	stats->kind = RECORD_FINAL_STATS;
	stats->exit_status = read_exit_status(leader, proc, typed);
	read_released(&stats->usage, READ(typed, leader, signal), typed);
	if (!reaped) {
		add_thread(&stats->usage, leader, typed);
	} else if (proc->autoreap) {
		/*
		 * With SIGCHLD ignored, a task reaps itself while it still runs, so the sum in
		 * its signal_struct lacks the end of its last time slice. Its own count has it.
		 */
		__u64 own_ns = READ(typed, leader, se.sum_exec_runtime);

		if (own_ns > stats->usage.runtime_ns)
			stats->usage.runtime_ns = own_ns;
	}
	if (settings.activity)
		stats->usage.wait_ns = final_wait_ns(leader, proc, typed);
}

/* The leader's task_struct is about to be freed: send the final stats, and drop the entry. */
static __always_inline void remove_proc(struct task_struct *leader)
{
	struct final_stats stats = {
		.id = { .start_ns = leader->start_boottime, .tgid = leader->tgid },
	};
	struct proc *proc = find_proc_by_id(&stats.id);

	if (!proc)
		return;
	if (proc->stage == STAGE_EXITED || proc->stage == STAGE_EXITED_NO_MM) {
		read_final_stats(&stats, leader, proc, true, true);
		send(&stats, sizeof(stats), 0);
	} else if (proc->stage == STAGE_ALIVE && settings.exits) {
		__sync_fetch_and_add(&losses.hook_skipped, 1);
	}
	delete_proc(&stats.id);
}

static __always_inline bool has_left_cpu(struct task_struct *task)
{
	return BPF_CORE_READ(task, __state) == TASK_DEAD && !is_on_cpu(task);
}

/*
 * Whether the address still holds that task. If the kernel skipped on_free, the entry is left with
 * an address that has been freed, or given to another task.
 */
static __always_inline bool still_exists(struct task_struct *leader, __u64 start_ns)
{
	return BPF_CORE_READ(leader, usage.refs.counter) > 0 &&
	       BPF_CORE_READ(leader, start_boottime) == start_ns;
}

/*
 * Run by user space for an exit whose final stats have not come, because the task is a zombie or
 * waits for RCU to free it. Arguments: start_ns, tgid, and whether to take the figures even if the
 * task may still run. Returns whether it has sent an answer. If remove_proc() has sent one too,
 * user space keeps the first.
 */
SEC("raw_tp")
int fetch_final_stats(const __u64 *args)
{
	struct final_stats stats = {
		.kind = RECORD_NO_FINAL_STATS,
		.id = { .start_ns = args[0], .tgid = args[1] },
	};
	struct proc *proc = find_proc_by_id(&stats.id);
	struct task_struct *leader = proc ? (void *)proc->leader : NULL;

	if (proc && still_exists(leader, stats.id.start_ns)) {
		int threads = BPF_CORE_READ(leader, signal, nr_threads);

		if (!args[2] && (threads > 1 || !has_left_cpu(leader)))
			return false;
		read_final_stats(&stats, leader, proc, threads == 0, false);
		/*
		 * We hold no reference to the task, so two things can have happened during that
		 * read. If the parent reaped it, the kernel added the leader's runtime to the sum
		 * in signal_struct, and we may have counted it both there and in the task. If the
		 * task was freed, we may have read another task's figures from the same address.
		 * In both cases throw the result away: on_free or the next call will answer.
		 */
		if ((threads && BPF_CORE_READ(leader, exit_state) == EXIT_DEAD) ||
		    !still_exists(leader, stats.id.start_ns))
			return false;
	}
	if (!send(&stats, sizeof(stats), 0))
		return false;
	delete_proc(&stats.id);
	return true;
}
