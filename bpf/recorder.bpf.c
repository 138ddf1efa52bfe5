// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The hooks on a process's life, in the order in which it meets them. See docs/hacking.md. */
#include "execs.bpf.h"
#include "exits.bpf.h"
#include "listing.bpf.h"
#include "signals.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/*
 * The kernel skips a program while another task is preempted inside it on the same CPU. So this is
 * not on sched_process_fork, but on the child's first wake-up, where the parent holds the run
 * queue's lock and cannot be preempted.
 */
SEC("tp_btf/sched_wakeup_new")
int on_fork(const __u64 *args)
{
	struct task_struct *child = (void *)args[0], *parent = bpf_get_current_task_btf();

	if (child->pid != child->tgid)
		return 0;
	clear_overflow(child);
	if (is_wanted(child, parent)) {
		const struct proc proc = proc_of_child(child, parent);

		add_child(child, &proc);
	}
	return 0;
}

/*
 * A fault of the old program must not be blamed on the new one. And a helper that the kernel spawns
 * is forked as a kernel thread, so it may have no entry until now.
 */
static __always_inline int handle_exec(const __u64 *args, __u32 hook)
{
	struct task_struct *task = (void *)args[0];
	struct proc *proc = find_proc(task);

	forget_fault(task);
	if (!proc && is_wanted(task, task->real_parent)) {
		add_proc(task,
			 &(struct proc){ .birth_exec_id = task->parent_exec_id,
					 .known_maxrss = ANY_MAXRSS },
			 BPF_NOEXIST);
		proc = find_proc(task);
	}
	if (proc)
		note_exec(task, (void *)args[2], proc, hook);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(const __u64 *args)
{
	return handle_exec(args, EXEC_FIRST);
}

/* Where tracepoints can be preempted, this stands in when the kernel skips on_exec. */
SEC("tp_btf/sched_process_exec")
int on_exec_twin(const __u64 *args)
{
	return handle_exec(args, EXEC_TWIN);
}

/*
 * Before 6.16 the exit tracepoint comes after the memory is gone, and taskstats_exit() is the last
 * call that sees it. If the kernel skips the program there, on_late_exit reports the exit.
 */
SEC("fentry/taskstats_exit")
int on_early_exit_fentry(const void *ctx)
{
	return report_exit(SCRATCH_EARLY_EXIT);
}

SEC("kprobe/taskstats_exit")
int on_early_exit_kprobe(const void *ctx)
{
	return report_exit(SCRATCH_EARLY_EXIT);
}

/* Where tracepoints can be preempted, this and on_task_exit stand in for each other. */
SEC("tp_btf/sched_process_exit")
int on_early_exit_twin(const void *ctx)
{
	return report_exit(SCRATCH_EARLY_EXIT);
}

/* If a preempted task makes the kernel skip on_early_exit_fentry, this still sees the memory. */
SEC("fentry/taskstats_exit")
int on_early_exit_spare(const void *ctx)
{
	return report_exit(SCRATCH_SPARE_EARLY_EXIT);
}

__u64 dead_threads[DEAD_THREADS];

static __always_inline void note_dead_thread(void)
{
	__u64 ids = bpf_get_current_pid_tgid();

	if (settings.activity)
		dead_threads[ids % DEAD_THREADS] = ids;
}

SEC("tp_btf/sched_process_exit")
int on_task_exit(const void *ctx)
{
	note_dead_thread();
	return report_exit(SCRATCH_EXIT);
}

/* Replaces on_task_exit where the memory is gone by then, so the stack code is not loaded again. */
SEC("tp_btf/sched_process_exit")
int on_late_exit(const void *ctx)
{
	note_dead_thread();
	return report_exit_without_stack(SCRATCH_EXIT);
}

/*
 * For a run that watches no exits; and where tracepoints can be preempted, since it is so short
 * that it is skipped far less often than the others.
 */
SEC("tp_btf/sched_process_exit")
int on_thread_exit(const void *ctx)
{
	note_dead_thread();
	keep_thread_wait(bpf_get_current_task_btf(), !settings.exits);
	return 0;
}

/*
 * Where tracepoints can be preempted, both exit programs can be skipped. This cannot be: the
 * parent's SIGCHLD is sent with interrupts off. The memory is gone by then; see rescue.bpf.h.
 */
SEC("raw_tp/signal_generate")
int on_exit_signal(const __u64 *args)
{
	struct task_struct *task = bpf_get_current_task_btf();

	/* At other signals, `task` may only have been interrupted on its way out. */
	return args[0] == SIGCHLD && task->exit_state
		       ? report_exit_without_stack(SCRATCH_EXIT_SIGNAL)
		       : 0;
}

SEC("tp_btf/sched_process_free")
int on_free(const __u64 *args)
{
	struct task_struct *task = (void *)args[0];

	forget_fault(task);
	if (settings.activity)
		forget_thread(task);
	if (task->pid == task->tgid)
		remove_proc(task);
	return 0;
}
