// SPDX-License-Identifier: MIT
/* The back end for kernels without BPF: live processes from /proc, and exits from taskstats. */
#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/log.h"
#include "collect/proc/backend.h"
#include "collect/taskstats/queue.h"
#include "collect/taskstats/relatives.h"

/* An exit that has no row yet. */
struct pending_exit {
	struct relative *process;
	bool resolved; /* its parent has been looked up, and it is to have a row */
	char parent_comm[STAT_COMM_BYTES];
	uint64_t parent_image;
};

struct taskstats_backend {
	struct backend base;
	struct backend_config config;
	struct backend *proc;
	struct taskstats_queue queue;
	struct relatives relatives;
	struct pending_exit *pending; /* in the order of death */
	size_t pending_count;
	int64_t opened_ns;
	int64_t lost; /* as of the latest poll */
	bool ending;
};

static void add_exits(struct taskstats_backend *backend)
{
	for (struct process_exit *exit = taskstats_queue_take(&backend->queue); exit;
	     exit = exit->next) {
		struct relative *process = relatives_add_exit(&backend->relatives, exit);

		process->in_use = true;
		backend->pending = grow_array(backend->pending, backend->pending_count,
					      sizeof(*backend->pending));
		backend->pending[backend->pending_count++] =
			(struct pending_exit){ .process = process };
	}
}

/*
 * Only a poll can learn a Program. If the few lives of a crash loop that a poll happens to see had
 * one, they would be grouped apart from the rest. So only lives that no poll could miss get one.
 */
static uint64_t image_of(const struct taskstats_backend *backend, const struct relative *process)
{
	bool brief = process->exit && process->exit->sum.end_ns - process->start_ns <
					      backend->config.options->interval_ns;

	return brief && process->pid != backend->config.options->command.pid ? 0 : process->image;
}

static bool is_kernel_thread(const struct task_exit *exit)
{
	return exit->ppid == KTHREADD_PID && !exit->peak_rss_kb;
}

/* Returns whether the exit is to have a row. */
static bool resolve_parent(struct taskstats_backend *backend, struct pending_exit *pending)
{
	struct relative *process = pending->process;
	struct relative *parent = relatives_parent(&backend->relatives, process);

	pending->resolved = true;
	if (parent) {
		parent->outlived_child |= !parent->exit;
		memcpy(pending->parent_comm, parent->comm, sizeof(parent->comm));
		pending->parent_image =
			parent->outlived_child ? parent->image : image_of(backend, parent);
	}
	process->watched = relatives_is_watched(&backend->relatives,
						proc_backend_poller(backend->proc), process);
	return process->watched &&
	       (backend->config.options->kthreads || !is_kernel_thread(&process->exit->sum));
}

/* Exits during the poll wait for the next one, since this poll may have missed their parents. */
static int list_live(struct backend *base, bool last)
{
	struct taskstats_backend *backend = (struct taskstats_backend *)base;
	const struct poll *poll = &proc_backend_poller(backend->proc)->poll;
	int64_t polled_ns = boot_ns();
	size_t before_poll, kept = 0;
	int err;

	relatives_next_round(&backend->relatives);
	add_exits(backend);
	before_poll = backend->pending_count;
	backend->proc->all_waits = base->all_waits;
	err = backend->proc->list_live(backend->proc, last);
	relatives_add_poll(&backend->relatives, poll);
	add_exits(backend);
	relatives_close_zombies(&backend->relatives, poll);
	taskstats_queue_sweep(&backend->queue, poll, polled_ns);
	backend->lost = taskstats_queue_lost(&backend->queue);

	for (size_t i = 0; i < backend->pending_count; i++) {
		struct pending_exit *pending = &backend->pending[i];

		pending->process->in_use =
			i >= before_poll || pending->resolved || resolve_parent(backend, pending);
		if (pending->process->in_use)
			backend->pending[kept++] = *pending;
	}
	backend->pending_count = kept;
	return err;
}

static int visit_live(struct backend *base, visit_fn *visit, void *context)
{
	struct backend *proc = ((struct taskstats_backend *)base)->proc;

	return proc->visit_live(proc, visit, context);
}

static void gather_exits(struct backend *base, int64_t end_ns)
{
	if (!known(end_ns))
		return;
	((struct taskstats_backend *)base)->ending = true;
	list_live(base, true);
}

static void describe_usage(const struct taskstats_backend *backend, const struct relative *dead,
			   struct process *process)
{
	const struct task_exit *exit = &dead->exit->sum;
	const struct task_usage *usage = &exit->usage;
	uint64_t provides = backend->base.provides;
	struct row *row = &process->row;

	process->cputime.runtime_ns = MAX(usage->runtime_ns, exit->group_runtime_ns);
	process->cputime.ticked = (struct cpu_split){ usage->user_ns, usage->system_ns };
	process->cputime.partial = !process->cputime.runtime_ns;
	if (exit->peak_rss_kb)
		row->peak_rss_kb = exit->peak_rss_kb;
	if ((provides & HAS_WAIT) && backend->queue.socket.has_runtime)
		row->wait_ns = MAX(usage->wait_ns, exit->group_wait_ns);
	/* The kernel keeps no other sums of the threads that ended before the run. */
	if (exit->threaded && dead->start_ns < backend->opened_ns - NS_PER_TICK)
		return;
	row->minor_faults = usage->minor_faults;
	row->major_faults = usage->major_faults;
	if (provides & HAS_IO) {
		row->read_bytes = usage->read_bytes;
		row->write_bytes = usage->write_bytes;
	}
	if (provides & HAS_SWITCHES) {
		row->voluntary_switches = usage->voluntary_switches;
		row->involuntary_switches = usage->involuntary_switches;
	}
}

static void describe(const struct taskstats_backend *backend, const struct pending_exit *pending,
		     struct process *process)
{
	const struct relative *dead = pending->process;
	const struct task_exit *exit = &dead->exit->sum;
	int64_t boot_unix_us = backend->config.boot_unix_ns / NS_PER_US;
	struct row *row = &process->row;

	*process = (struct process){
		.key = { dead->pid, boot_unix_us + dead->start_ns / NS_PER_US },
		.kthread = is_kernel_thread(exit),
		.image = image_of(backend, dead),
		.parent_image = pending->parent_image,
		.exec_unseen = true,
	};
	row_clear(row);
	row->kind = ROW_EXIT;
	row->time_us = boot_unix_us + MAX(exit->end_ns, dead->start_ns) / NS_PER_US;
	row->comm = dead->comm;
	row->ppid = dead->ppid;
	row->parent_comm = *pending->parent_comm ? pending->parent_comm : NULL;
	row->uid = exit->uid;
	row->execs = exit->forked_only ? 0 : UNKNOWN;
	row->derived.global_pid = dead->pid;
	row->cause = WIFEXITED(exit->status) ? CAUSE_EXIT : CAUSE_SIGNAL;
	if (row->cause == CAUSE_EXIT) {
		row->exit_code = WEXITSTATUS(exit->status);
	} else {
		row->signal = WTERMSIG(exit->status);
		row->core = WCOREDUMP(exit->status) != 0;
	}
	describe_usage(backend, dead, process);
}

static int visit_exits(struct backend *base, visit_fn *visit, void *context)
{
	struct taskstats_backend *backend = (struct taskstats_backend *)base;
	size_t kept = 0;
	int err = 0;

	for (size_t i = 0; i < backend->pending_count; i++) {
		const struct pending_exit *pending = &backend->pending[i];
		int result = VISIT_LATER;
		struct process process;

		/* A process that is blocked while exiting keeps its live rows until it unblocks. */
		if (!err && pending->resolved && (!pending->process->blocked || backend->ending)) {
			describe(backend, pending, &process);
			result = visit(context, &process);
			err = MIN(result, 0);
		}
		pending->process->in_use = result == VISIT_LATER;
		if (pending->process->in_use)
			backend->pending[kept++] = *pending;
	}
	backend->pending_count = kept;
	return err;
}

static int64_t lost(struct backend *base)
{
	return ((struct taskstats_backend *)base)->lost;
}

static void explain_losses(struct backend *base)
{
	if (lost(base))
		log_warning("up to %" PRId64
			    " exits were lost while the recorder was stopped or starved of CPU",
			    lost(base));
}

static int64_t process_of_dead_thread(struct backend *base, int64_t tid)
{
	return dead_threads_find(((struct taskstats_backend *)base)->queue.dead_threads, tid);
}

static void close_backend(struct backend *base)
{
	struct taskstats_backend *backend = (struct taskstats_backend *)base;

	taskstats_queue_close(&backend->queue);
	if (backend->proc)
		backend->proc->close(backend->proc);
	relatives_free(&backend->relatives);
	free(backend->pending);
	free(backend);
}

int backend_open_taskstats(struct backend **result, const struct backend_config *config,
			   struct refusal *refusal)
{
	struct taskstats_backend *backend;
	int err;

	if (!config->exits)
		return backend_open_proc(result, config, refusal);
	if (filter_kinds(&config->options->filter) & (ONLY_CGROUP | ONLY_SERVICE))
		return refuse(refusal, -EINVAL,
			      "it does not know the cgroup of a process that exits",
			      "filter by --comm, --user or -p, and not by --cgroup or --service");
	backend = xcalloc(1, sizeof(*backend));
	backend->config = *config;
	backend->opened_ns = boot_ns();
	err = taskstats_queue_open(&backend->queue, refusal);
	if (!err)
		err = backend_open_proc(&backend->proc, config, refusal);
	if (!err)
		err = taskstats_queue_start(&backend->queue);
	if (err) {
		close_backend(&backend->base);
		return err;
	}
	relatives_add_poll(&backend->relatives, &proc_backend_poller(backend->proc)->poll);
	backend->base = (struct backend){
		.list_live = list_live,
		.visit_live = visit_live,
		.close = close_backend,
		.gather_exits = gather_exits,
		.visit_exits = visit_exits,
		.lost = lost,
		.explain_losses = explain_losses,
		.process_of_dead_thread = process_of_dead_thread,
		.provides = backend->proc->provides | HAS_EXITS | HAS_CAUSES |
			    WITH_APPROXIMATE_CPU | WITH_BARE_EXITS,
		.backlog_fd = backend->queue.backlog_fd,
	};
	*result = &backend->base;
	return 0;
}
