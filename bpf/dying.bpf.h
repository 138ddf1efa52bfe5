/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Which threads of a dying process get a stack. */
#pragma once

#include "busy.bpf.h"
#include "faults.bpf.h"
#include "java.bpf.h"
#include "ring.bpf.h"
#include "stacks.bpf.h"

/* Besides the main thread, when a process is killed from outside. */
#define MAX_WAITERS_TAKEN 24
#define MAX_RUNNERS_TAKEN 4
#define FEW_THREADS 8 /* of so few, the idle ones are taken too */

/* Set by user space when --timeout ends the command, to see where that SIGTERM finds it. */
bool timed_out;

static __always_inline bool stands_for_process(struct task_struct *task)
{
	struct task_struct *leader = task->group_leader;

	return task == leader || (leader->flags & (PF_EXITING | PF_SIGNALED)) == PF_EXITING;
}

/* An exit from the handler of a fault is a crash. Returns that fault. */
static __always_inline const struct fault *note_exit_from_handler(struct task_struct *task)
{
	bool ends_process =
		(task->signal->flags & SIGNAL_GROUP_EXIT) || !task->signal->live.counter;
	const struct fault *fault =
		any_fault_handled && ends_process ? fault_being_handled() : NULL;
	struct proc *proc = fault ? find_proc(task) : NULL;

	if (!proc || has_restored_mask(fault))
		return NULL;
	proc->fatal_signal = (struct fatal_signal){ .flags = SIGNAL_HANDLER_EXITED };
	set_fault(&proc->fatal_signal, fault);
	return fault;
}

enum activity {
	ACTIVITY_IDLE,
	ACTIVITY_RUNNING,
	ACTIVITY_AT_MUTEX,
	ACTIVITY_STUCK, /* at the same mutex as in the latest listing */
};

/* What the current thread was doing when a signal came to end it. Returns an enum activity. */
__noinline int activity_at_death(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct thread_past *past = past_of(task, false);
	__u64 mutex;

	if (!(task->flags & PF_SIGNALED))
		return ACTIVITY_IDLE;
	if (!was_in_system_call())
		return ACTIVITY_RUNNING;
	mutex = mutex_wait_of(task).address;
	if (mutex)
		return past && past->mutex == mutex ? ACTIVITY_STUCK : ACTIVITY_AT_MUTEX;
	return past && (past->news & THREAD_BUSY) ? ACTIVITY_RUNNING : ACTIVITY_IDLE;
}

/* Several exit programs can run for one thread. Threads that race here may exceed a limit. */
static __always_inline bool claim_further_stack(struct task_struct *task, struct proc *proc,
						enum activity activity)
{
	struct thread_past *past;

	if (activity == ACTIVITY_IDLE	   ? proc->had_many_threads
	    : activity == ACTIVITY_RUNNING ? proc->runners_taken >= MAX_RUNNERS_TAKEN
					   : proc->waiters_taken >= MAX_WAITERS_TAKEN)
		return false;
	past = past_of(task, true);
	if (past && past->stack_taken)
		return false;
	if (past)
		past->stack_taken = true;
	proc->runners_taken += activity == ACTIVITY_RUNNING;
	proc->waiters_taken += activity > ACTIVITY_RUNNING;
	return true;
}

/* The facts of the current thread, as it was before it began to die. */
__noinline int describe_dying_thread(struct stack_buffer *buffer, __u32 activity)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!buffer)
		return 0;
	describe_thread(buffer, task);
	buffer->record.thread.state = activity == ACTIVITY_RUNNING ? 0 : TASK_INTERRUPTIBLE;
	buffer->record.thread.is_joining = activity == ACTIVITY_IDLE && is_joining(task);
	if (activity < ACTIVITY_AT_MUTEX)
		return 0;
	buffer->record.thread.mutex = mutex_wait_of(task);
	read_mutex_owner(&buffer->record.thread.mutex, task);
	return 0;
}

/*
 * Sends the current thread's stack: in a fault's handler, the stack as it was at `fault`. `number`
 * is as in struct stack_request; user space numbers those that are not 0 anew. Returns 0 if it was
 * sent.
 */
static __always_inline int send_last_stack(const struct fault *fault, __u32 number,
					   enum activity activity)
{
	struct stack_reader reader = { claim_stack_buffer(), bpf_get_current_task_btf() };
	struct stack_buffer *buffer = reader.buffer;

	if (!buffer)
		return 1;
	describe_dying_thread(buffer, activity);
	if (fault)
		bpf_probe_read_kernel(buffer->record.registers, sizeof(fault->registers),
				      fault->registers);
	buffer->record.request = stack_at_death(id_of(reader.task), number);
	copy_stack(&reader);
	if (buffer->has_java && fault)
		add_java_folders(buffer);
	return send_stack(&reader);
}

/*
 * Called by every exiting thread, while it still has its memory. A crash gives the stack of the
 * thread at fault. A kill gives the main thread's, and those of threads that were at work or at a
 * mutex; of a few threads, all. A request to stop gives only those of threads that were stuck.
 */
__noinline int examine_dying_thread(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 signal = task->signal->group_exit_code & 0x7f, culprit_tid = 0;
	bool signaled = task->flags & PF_SIGNALED, is_first = true, is_violent;
	const struct fault *fault = signal || signaled ? NULL : note_exit_from_handler(task);
	enum activity activity = ACTIVITY_IDLE;
	struct proc *proc;

	if (!settings.stacks || !can_find_vma() || !(signal || signaled || fault))
		return 0;
	proc = find_proc(task);
	if (!proc || proc->is_helper || !has_user_stack(task) || mm_was_reaped(task->mm))
		return 0;
	if (signal && proc->fatal_signal.signal == signal) {
		culprit_tid = proc->fatal_signal.culprit_tid;
		fault = proc->fatal_signal.flags & SIGNAL_IN_HANDLER ? latest_fault()
								     : raise_being_handled(signal);
	}
	is_violent = fault || signal_has_stack(signal) || (timed_out && signal == SIGTERM);
	if (culprit_tid || fault) {
		if (!is_violent || (culprit_tid && culprit_tid != (__u32)task->pid))
			return 0;
	} else {
		activity = signal || proc->received_signal ? activity_at_death() : ACTIVITY_IDLE;
		if (!is_violent && activity != ACTIVITY_STUCK)
			return 0;
		is_first = is_violent && stands_for_process(task);
		/* The count falls as they die, so the first to die decides. */
		if (task->signal->nr_threads > FEW_THREADS)
			proc->had_many_threads = true;
	}
	if (is_first ? proc->stack_taken : !claim_further_stack(task, proc, activity))
		return 0;
	/* Two threads can both get here. User space keeps the first stack. */
	if (is_first)
		proc->stack_taken = true;
	/* The lack of a first stack shows in the exit row. */
	if (send_last_stack(fault, !is_first, activity) && !is_first)
		__sync_fetch_and_add(&losses.thread_stacks, 1);
	return 0;
}
