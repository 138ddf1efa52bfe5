// SPDX-License-Identifier: MIT
#include "collect/taskstats/task_exit.h"

#include <sys/wait.h>

static void add_usage(struct task_usage *sum, const struct task_usage *thread)
{
	sum->runtime_ns += thread->runtime_ns;
	sum->user_ns += thread->user_ns;
	sum->system_ns += thread->system_ns;
	sum->wait_ns += thread->wait_ns;
	sum->minor_faults += thread->minor_faults;
	sum->major_faults += thread->major_faults;
	sum->read_bytes += thread->read_bytes;
	sum->write_bytes += thread->write_bytes;
	sum->voluntary_switches += thread->voluntary_switches;
	sum->involuntary_switches += thread->involuntary_switches;
}

/*
 * A thread that ends by itself has status 0, even while another ends the whole process. One that
 * the kernel has killed alone says nothing of the process, unless it was the last. And only the
 * thread that dumps core is sure to say so.
 */
static int status_after(int status, const struct task_exit *thread)
{
	if (!thread->status || (WIFSIGNALED(thread->status) && !thread->signalled && !thread->last))
		return status;
	return WIFSIGNALED(status) && WTERMSIG(status) == WTERMSIG(thread->status)
		       ? MAX(status, thread->status)
		       : thread->status;
}

static void add_thread(struct process_exit *process, const struct task_exit *thread)
{
	struct task_exit *sum = &process->sum;
	bool leader = thread->tid == thread->pid;

	/* After an exec by another thread, that one is the leader, and so two end under this ID. */
	if (leader || !process->has_leader) {
		memcpy(sum->comm, thread->comm, sizeof(sum->comm));
		sum->forked_only = thread->forked_only;
		sum->uid = thread->uid;
	}
	process->has_leader |= leader;
	sum->threaded |= thread->threaded;
	sum->status = status_after(sum->status, thread);
	sum->start_ns = MIN(sum->start_ns, thread->start_ns);
	add_usage(&sum->usage, &thread->usage);
	if (sum->last)
		return;
	sum->last = thread->last;
	sum->ppid = thread->ppid;
	sum->end_ns = thread->end_ns;
	sum->peak_rss_kb = thread->peak_rss_kb;
	sum->group_runtime_ns = thread->group_runtime_ns;
	sum->group_wait_ns = thread->group_wait_ns;
}

static void remove_from_table(struct exit_sums *sums, struct process_exit *process)
{
	if (process->in_table)
		HASH_REMOVE(sums->table, process);
	process->in_table = false;
}

/* Of threads that exit together, the one that the kernel calls the last can be reported first. */
static bool is_straggler(const struct process_exit *process, const struct task_exit *thread)
{
	return thread->threaded && !thread->last && thread->start_ns < process->sum.end_ns;
}

void exit_sums_add(struct exit_sums *sums, const struct task_exit *thread)
{
	struct process_exit *process;

	HASH_FIND(hh, sums->table, &thread->pid, sizeof(thread->pid), process);
	if (process && process->sum.last && !is_straggler(process, thread)) {
		remove_from_table(sums, process);
		process = NULL;
	}
	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->sum.tid = process->sum.pid = thread->pid;
		process->sum.start_ns = thread->start_ns;
		process->in_table = thread->threaded;
		if (process->in_table)
			HASH_ADD(hh, sums->table, sum.pid, sizeof(thread->pid), process);
	}
	add_thread(process, thread);
	if (thread->threaded && !thread->last)
		return;
	*(sums->first ? &sums->last->next : &sums->first) = process;
	sums->last = process;
	sums->ended++;
}

struct process_exit *exit_sums_take(struct exit_sums *sums)
{
	struct process_exit *first = sums->first;

	for (struct process_exit *process = first; process; process = process->next)
		remove_from_table(sums, process);
	sums->first = sums->last = NULL;
	sums->ended = 0;
	return first;
}

void exit_sums_forget(struct exit_sums *sums, struct process_exit *process)
{
	remove_from_table(sums, process);
	free(process);
}

void exit_sums_free(struct exit_sums *sums)
{
	for (struct process_exit *process = exit_sums_take(sums), *next; process; process = next) {
		next = process->next;
		free(process);
	}
	HASH_RELEASE(sums->table, free);
}
