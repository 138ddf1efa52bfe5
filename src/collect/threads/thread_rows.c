// SPDX-License-Identifier: MIT
#include "collect/threads/thread_rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "model/packed_row.h"

#define BLOCKED_US US_PER_S /* in the kernel: then it is looked at, in time for a finding */
#define MAX_STACK_ROWS 8    /* of one look, besides those of deadlocked threads */

/* A thread in uninterruptible sleep that has been looked at. */
struct seen_block {
	int64_t tid;
	int64_t since_us;
	int64_t sample;
};

/* A row that names the same process as `of`. It has no PID, so that nobody takes it for one. */
static struct row row_about(const struct row *of, enum row_kind kind)
{
	struct row row;

	row_clear(&row);
	row_copy_sample_cells(&row, of);
	row.kind = kind;
	row.tgid = of->pid;
	row.start_us = of->start_us;
	row.comm = of->comm;
	row.program = of->program;
	row.program_folder = of->program_folder;
	row.uid = of->uid;
	row.cgroup = of->cgroup;
	return row;
}

static struct errand *new_errand(const struct process *process, enum errand_kind kind, int64_t tid,
				 int64_t waited_us)
{
	static const enum why_taken reasons[] = {
		[ERRAND_TIMEOUT] = TAKEN_AT_TIMEOUT, [ERRAND_DEADLOCKS] = TAKEN_AT_MUTEX,
		[ERRAND_BLOCKED] = TAKEN_BLOCKED,    [ERRAND_HOT] = TAKEN_HOT,
		[ERRAND_HOT_AGAIN] = TAKEN_HOT,	     [ERRAND_LEAK] = TAKEN_FOR_LEAK,
	};
	struct errand *errand = xcalloc(1, sizeof(*errand));
	struct row row = row_about(&process->row, ROW_STACK);

	*errand = (struct errand){
		.kind = kind, .pid = row.tgid, .start_ns = process->start_ns, .tid = tid
	};
	row.why_taken = reasons[kind];
	row.blocked_us = waited_us;
	row_pack(&errand->packed, &row);
	return errand;
}

static void ask(const struct thread_rows *rows, const struct process *process,
		enum errand_kind kind, int64_t tid)
{
	if (rows->watcher && !process->kthread)
		watcher_add(rows->watcher, new_errand(process, kind, tid, UNKNOWN));
}

static int add_busy_thread(struct thread_rows *rows, const struct process *process,
			   const struct thread_record *thread)
{
	struct row row = row_about(&process->row, ROW_THREAD);
	enum heat_news news;

	row.tid = thread->tid;
	row.thread_name = thread->name;
	row.interval_us = process->interval_ns / NS_PER_US;
	row.interval_cpu_ns = (int64_t)thread->cpu_ns;
	if (known(process->row.wait_ns))
		row.interval_wait_ns = MIN((int64_t)thread->wait_ns, process->interval_ns);
	news = heat_add(&rows->heat, &row);
	if (news)
		ask(rows, process, news == HEAT_HAS_BEGUN ? ERRAND_HOT : ERRAND_HOT_AGAIN, row.tid);
	return rows->emit(rows->context, &row);
}

/* The last sample tells of every wait. A ring of them is a deadlock however young it is. */
static void check_mutexes(const struct thread_rows *rows, const struct process *process)
{
	struct pid_list asleep = { 0 };
	int64_t longest_ns = 0, waiters = 0;
	struct errand *errand;

	for (size_t i = 0; i < process->thread_count; i++) {
		const struct thread_record *thread = &process->threads[i];

		if (!(thread->news & THREAD_STUCK) || !thread->stuck_ns)
			continue;
		waiters++;
		longest_ns = MAX(longest_ns, (int64_t)thread->stuck_ns);
		if (thread->stuck_ns < DEADLOCK_NS || !(thread->news & THREAD_UNWOKEN))
			continue;
		asleep.pids = grow_array(asleep.pids, asleep.count, sizeof(pid_t));
		asleep.pids[asleep.count++] = (pid_t)thread->tid;
	}
	if (longest_ns < DEADLOCK_NS && waiters < 2) {
		free(asleep.pids);
		return;
	}
	errand = new_errand(process, ERRAND_DEADLOCKS, UNKNOWN, longest_ns / NS_PER_US);
	errand->asleep = asleep;
	watcher_add(rows->watcher, errand);
}

static void check_block(struct thread_rows *rows, const struct process *process)
{
	const struct row *row = &process->row;
	struct seen_block *seen = sorted_get(&rows->blocked, row->blocked_tid, sizeof(*seen));

	if (seen->since_us != row->time_us - row->blocked_us)
		ask(rows, process, ERRAND_BLOCKED, row->blocked_tid);
	seen->since_us = row->time_us - row->blocked_us;
	seen->sample = row->sample;
}

/* Gives a row for each group of threads with one stack, up to a limit. */
static int add_stacks(const struct thread_rows *rows, struct row row, const struct threads *threads)
{
	int err = 0, others = 0;

	row_copy_sample_cells(&row, &rows->sample);
	for (size_t i = 0; !err && i < threads->count && others < MAX_STACK_ROWS;
	     i += (size_t)row.threads) {
		const struct thread *thread = &threads->at[i];

		row.tid = thread->facts.tid;
		row.thread_name = thread->facts.name;
		row.threads = (int64_t)threads_alike(threads, i);
		row.state = thread->samples ? "R" : state_letter(thread->facts.state);
		row.stack = thread->stack;
		row.build_ids = thread->build_ids;
		row.mutex_owner = thread->owner_tid;
		row.deadlock_tid = thread->deadlock_tid;
		others += !known(thread->deadlock_tid);
		err = rows->emit(rows->context, &row);
	}
	return err;
}

/* The exit row has the most telling stack, which may be all there is to tell. */
static int add_last_stacks(const struct thread_rows *rows, const struct process *process)
{
	const struct threads *threads = process->last_stacks;
	struct row row;

	if (!threads || !threads->count ||
	    (threads->count == 1 && !known(threads->at->deadlock_tid)))
		return 0;
	row = row_about(&process->row, ROW_STACK);
	row.why_taken = TAKEN_KILLED;
	return add_stacks(rows, row, threads);
}

int thread_rows_add(struct thread_rows *rows, const struct process *process)
{
	const struct row *row = &process->row;
	int err = 0;

	if (row->kind == ROW_EXIT)
		return add_last_stacks(rows, process);
	for (size_t i = 0; !err && i < process->thread_count; i++)
		if (process->threads[i].news & THREAD_BUSY)
			err = add_busy_thread(rows, process, &process->threads[i]);
	if (!rows->watcher)
		return err;
	if (row->pid == rows->leaker.pid && row->start_us == rows->leaker.start_us) {
		watcher_add(rows->tracer, new_errand(process, ERRAND_LEAK, UNKNOWN, UNKNOWN));
		rows->is_tracing = true;
	}
	check_mutexes(rows, process);
	if (row->blocked_us >= BLOCKED_US && !process->exiting)
		check_block(rows, process);
	if (process->exe_is_deleted && kept_files_note(rows->kept, row->pid))
		ask(rows, process, ERRAND_KEEP_FILES, UNKNOWN);
	return err;
}

void thread_rows_time_out(struct thread_rows *rows, const struct process *process)
{
	ask(rows, process, ERRAND_TIMEOUT, UNKNOWN);
}

static void forget_ended_blocks(struct thread_rows *rows)
{
	struct seen_block *blocks = rows->blocked.at;
	size_t kept = 0;

	for (size_t i = 0; i < rows->blocked.count; i++)
		if (blocks[i].sample == rows->sample.sample)
			blocks[kept++] = blocks[i];
	rows->blocked.count = kept;
}

int thread_rows_end_sample(struct thread_rows *rows, bool hurry)
{
	struct errand *errand;
	int err = 0;

	heat_end_sample(&rows->heat, rows->sample.time_us);
	if (!rows->watcher)
		return 0;
	forget_ended_blocks(rows);
	kept_files_sweep(rows->kept);
	if (hurry)
		watcher_hurry(rows->watcher);
	while (!err && (errand = watcher_take(rows->watcher))) {
		struct row row;

		row_unpack(&row, errand->packed.data);
		err = add_stacks(rows, row, &errand->threads);
		errand_free(errand);
	}
	return err;
}

/* One row for each site, or else one without a stack. */
static int add_trace(const struct thread_rows *rows, struct row row, const struct leak_trace *trace)
{
	int err = 0;

	row_copy_sample_cells(&row, &rows->sample);
	row.trace_result = trace->result;
	for (size_t i = 0; !err && i < trace->sites.count; i++) {
		const struct suspect *site = &trace->sites.at[i];

		row.stack = site->stack;
		row.build_ids = site->build_ids;
		row.interval_us = trace->counted_ns / NS_PER_US;
		row.leak_bytes = llround(site->bytes);
		row.leak_blocks = leak_trace_blocks_of(trace, site);
		row.leak_percent = leak_trace_percent_of(trace, site);
		err = rows->emit(rows->context, &row);
	}
	return trace->sites.count ? err : rows->emit(rows->context, &row);
}

int thread_rows_take_trace(struct thread_rows *rows, bool last)
{
	struct errand *errand;
	struct row row;
	int err;

	rows->leaker = (struct process_key){ 0 };
	if (rows->is_tracing && last) {
		watcher_cut_short(rows->tracer);
		watcher_hurry(rows->tracer);
	}
	errand = rows->is_tracing ? watcher_take(rows->tracer) : NULL;
	if (!errand)
		return 0;
	rows->is_tracing = false;
	if (errand->trace.refusal.cure)
		log_warning("cannot trace the leak of process %" PRId64 ": %s; %s", errand->pid,
			    errand->trace.refusal.cause, errand->trace.refusal.cure);
	row_unpack(&row, errand->packed.data);
	err = add_trace(rows, row, &errand->trace);
	errand_free(errand);
	return err;
}

void thread_rows_free(struct thread_rows *rows)
{
	free(rows->heat.threads.at);
	free(rows->blocked.at);
}
