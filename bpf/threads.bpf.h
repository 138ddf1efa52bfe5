/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What a thread is doing, and whose mutex it waits for. */
#pragma once

#include "namespace.bpf.h"
#include "registers.bpf.h"

#define LOCKED_WITH_WAITERS 2

/* How glibc's pthread_mutex_t begins. */
struct mutex_words {
	__u32 lock;
	__u32 count;
	__u32 owner;
};

/*
 * Returns whether it worked. Only a program that may sleep can read another task's memory. The
 * kernel refuses a global function that holds that call, even where it is never made.
 */
static __always_inline bool read_user(struct task_struct *task, void *to, __u32 bytes, __u64 from)
{
#ifdef WITH_SLEEPABLE_PROGRAMS
	if (settings.reads_other_task)
		return !bpf_copy_from_user_task(to, bytes, (void *)from, task, 0);
#endif
	return !bpf_probe_read_user(to, bytes, (void *)from);
}

/*
 * Of a task that is in a system call; all but the owner. A wait with a timeout ends by itself, and
 * glibc's condition variables and semaphores use another operation.
 */
static __always_inline struct mutex_wait mutex_wait_of(struct task_struct *task)
{
	struct mutex_wait wait = {};
	struct futex_call call;
	__u32 command;

	if ((task->flags & (PF_KTHREAD | PF_IO_WORKER)) || !read_futex_call(task, &call) ||
	    call.timeout)
		return wait;
	command = call.operation & FUTEX_CMD_MASK;
	if (command == FUTEX_WAIT && call.value == LOCKED_WITH_WAITERS)
		wait.kind = MUTEX_PLAIN;
	else if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 ||
		 (command == FUTEX_WAIT && call.value > FUTEX_WAITERS))
		wait.kind = MUTEX_OWNED;
	else
		return wait;
	wait.address = call.address;
	wait.is_private = (call.operation & FUTEX_PRIVATE_FLAG) != 0;
	return wait;
}

static __always_inline struct mutex_wait mutex_wait_if_asleep(struct task_struct *task)
{
	return task->__state & TASK_INTERRUPTIBLE ? mutex_wait_of(task) : (struct mutex_wait){};
}

static __always_inline void read_mutex_owner(struct mutex_wait *wait, struct task_struct *task)
{
	struct mutex_words words = {};

	if (!wait->kind || !read_user(task, &words, sizeof(words), wait->address))
		return;
	/* In a process that is being killed, the owner of a robust mutex may have died first. */
	if (wait->kind == MUTEX_PLAIN ? words.lock == LOCKED_WITH_WAITERS
				      : (words.lock & FUTEX_TID_MASK) == words.owner ||
						(words.lock & FUTEX_OWNER_DIED))
		wait->owner = words.owner;
}

/* Of a task that is in a system call. pthread_join() waits for the kernel to clear a TID. */
static __always_inline bool is_joining(struct task_struct *task)
{
	struct futex_call call;

	return read_futex_call(task, &call) && (__u8)call.operation == FUTEX_WAIT_BITSET &&
	       call.value && call.value < PID_MAX_LIMIT;
}

static __always_inline __u64 switches_of(struct task_struct *task)
{
	return task->nvcsw + task->nivcsw;
}

static __always_inline bool has_user_stack(struct task_struct *task)
{
	return task->mm && !(task->flags & (PF_KTHREAD | PF_IO_WORKER)) && !is_32_bit_program(task);
}

/* All but the mutex. */
static __always_inline void read_thread_facts(struct thread_facts *facts, struct task_struct *task)
{
	facts->process = id_of(task);
	facts->tid = visible_tid(task);
	facts->own_tid = own_tid(task);
	__builtin_memcpy(facts->name, task->comm, COMM_BYTES);
	facts->runtime_ns = task->se.sum_exec_runtime;
	facts->switches = switches_of(task);
	facts->mutex = (struct mutex_wait){};
	facts->state = task->__state | task->exit_state;
	facts->threads = task->signal->nr_threads;
	facts->is_main = task->pid == task->tgid;
	facts->is_joining = task->__state && is_joining(task);
	facts->is_on_cpu = is_on_cpu(task);
	facts->has_user_stack = has_user_stack(task);
}
