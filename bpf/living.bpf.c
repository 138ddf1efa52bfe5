// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * The threads of a living process, which is neither stopped nor woken. Loaded when first needed:
 * the iterators with settings.reads_other_task, and a sampling program without.
 */
#define WITH_SLEEPABLE_PROGRAMS
#include "stacks.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* A writer can hold the lock on the mappings for as long as it hangs, and a read would wait too. */
static __always_inline bool can_read_memory(struct task_struct *task)
{
	__u64 found;

	return task->mm && bpf_find_vma(task, 0, note_vma, &found, 0) != -EBUSY;
}

static __always_inline void read_mutex(struct mutex_wait *wait, struct task_struct *task)
{
	*wait = mutex_wait_if_asleep(task);
	if (wait->kind && can_read_memory(task))
		read_mutex_owner(wait, task);
}

/* Writes a struct thread_facts for each thread. */
SEC("iter.s/task")
int list_threads(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct thread_facts facts = {};

	if (!task)
		return 0;
	read_thread_facts(&facts, task);
	read_mutex(&facts.mutex, task);
	bpf_seq_write(ctx->meta->seq, &facts, sizeof(facts));
	return 0;
}

/*
 * Sends the stack of a thread that is off the CPU. The registers of one that is on it are stale.
 * Then writes one byte, which says whether the thread has stayed off, so that the copy is true.
 */
SEC("iter.s/task")
int copy_sleeping(struct bpf_iter__task *ctx)
{
	struct stack_reader reader = { NULL, ctx->task };
	struct task_struct *task = reader.task;
	__u64 switches;
	bool stayed;

	if (!task)
		return 0;
	switches = switches_of(task);
	if (is_on_cpu(task) || !has_user_stack(task) || !can_read_memory(task))
		return 0;
	reader.buffer = claim_stack_buffer();
	if (!reader.buffer)
		return 0;
	describe_thread(reader.buffer, task);
	copy_stack(&reader);
	send_stack(&reader);
	stayed = !is_on_cpu(task) && switches_of(task) == switches;
	bpf_seq_write(ctx->meta->seq, &stayed, sizeof(stayed));
	return 0;
}

static __always_inline int send_sample(void)
{
	struct stack_reader reader = { NULL, bpf_get_current_task_btf() };

	if (!has_user_stack(reader.task))
		return 0;
	reader.buffer = claim_stack_buffer();
	if (!reader.buffer)
		return 0;
	describe_thread(reader.buffer, reader.task);
	copy_stack(&reader);
	send_stack(&reader);
	return 0;
}

/* Attached to a cpu-clock event of each thread that is sampled. */
SEC("perf_event")
int on_cpu_clock(const void *ctx)
{
	return send_sample();
}

/* For on_timer: the threads to sample, as /proc numbers them, and when each was sampled last. */
__u32 sampled_tids[MAX_SAMPLED_THREADS];
__u64 sampled_runtime_ns[MAX_SAMPLED_THREADS];
__u64 sampling_period_ns;

/*
 * In place of on_cpu_clock where the recorder may not open perf events: Debian and Ubuntu keep them
 * for CAP_SYS_ADMIN. The scheduler's tick is a timer that interrupts a busy thread just as well.
 */
SEC("tp_btf/hrtimer_expire_entry")
int on_timer(const void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 tid = visible_tid(task);
	bool is_due = false;

	for (int i = 0; tid && i < MAX_SAMPLED_THREADS; i++) {
		if (sampled_tids[i] != tid)
			continue;
		is_due = task->se.sum_exec_runtime - sampled_runtime_ns[i] >= sampling_period_ns;
		if (is_due)
			sampled_runtime_ns[i] = task->se.sum_exec_runtime;
		break;
	}
	return is_due ? send_sample() : 0;
}
