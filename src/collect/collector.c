// SPDX-License-Identifier: MIT
#include "collect/collector.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/guard.h"
#include "base/log.h"
#include "base/privilege.h"
#include "base/sorted.h"
#include "collect/naming/args.h"
#include "collect/naming/naming.h"
#include "collect/resources/cgroups.h"
#include "collect/threads/thread_rows.h"
#include "collect/tracked.h"
#include "model/filter.h"
#include "model/packed_row.h"
#include "model/row_kinds.h"
#include "procfs/mounts.h"

#define STUCK_IN_EXIT_US US_PER_S     /* any exit may wait for a moment */
#define OPEN_FILE_OVERHEAD_BYTES 1400 /* struct file, seq_file, dentry and inode */

struct collector {
	struct collector_config config;
	struct backend *backend;
	int64_t boot_unix_ns;
	int64_t began_ns;
	int64_t ended_ns;
	struct tracked_table tracked;
	struct memory_reader memory;
	struct args args;
	struct naming naming;
	struct thread_rows threads;
	struct cgroups *cgroups; /* or NULL */
	bool warned_of_unreadable;
	bool any_matched;
	struct sorted repeats; /* the PIDs that must have a row in this sample */
	struct sorted next_repeats;

	/* The sample under way */
	const struct stamp *stamp;
	row_fn *emit;
	void *context;
	int64_t live_rows;
	int64_t left_out;
	int64_t unreadable;
	int64_t unreadable_named; /* by -p; each gets a warning of its own */
	int unreadable_err;
};

static bool sees_past_hidepid(const struct mounts *mounts)
{
	return (privilege_held() & CAPABILITY(CAP_SYS_PTRACE)) || getegid() == mounts->proc_gid ||
	       group_member((gid_t)mounts->proc_gid);
}

/* Warns of mounts and namespaces that would otherwise leave rows out silently. */
static void warn_of_hidden_processes(const struct filter *filter, uint64_t measured)
{
	struct buffer text = { 0 };
	struct mounts mounts;

	buffer_read_file(&text, "/proc/self/mounts");
	mounts = mounts_parse(buffer_string(&text));
	buffer_free(&text);
	if (mounts.hidepid && !sees_past_hidepid(&mounts) && !(measured & ONLY_COMMAND))
		log_warning(
			"/proc is mounted with hidepid, which hides other users' processes; seeing them takes root or CAP_SYS_PTRACE");
	if ((filter->cgroups.count || filter->services.count) && mounts.cgroup_v1 &&
	    !mounts.cgroup_v2)
		log_warning("--%s matches paths of cgroup v2, but only cgroup v1 is mounted",
			    filter->cgroups.count ? "cgroup" : "service");
	if (measured & ONLY_NAMESPACE)
		log_warning(
			"/proc shows more than this PID namespace, and only processes in the namespace are seen; use unshare --mount-proc");
}

static int open_backend(struct collector *collector, struct images *images)
{
	struct collector_config *config = &collector->config;
	bool tree = config->command.only;
	const struct backend_config wanted = {
		.options = config,
		.only = tree ? (struct pid_list){ &config->command.pid, 1 } : config->filter.pids,
		.follow = config->filter.follow || tree,
		.exits = !config->no_exits,
		.stacks = WITH_STACKS && config->stacks && !config->no_exits,
		.images = images,
		.sharers = &collector->memory.sharers,
		.boot_unix_ns = collector->boot_unix_ns,
	};

	return backend_open(&collector->backend, (enum backend_choice)config->backend, &wanted);
}

uint64_t collector_measured(const struct collector *collector)
{
	const struct collector_config *config = &collector->config;
	uint64_t measured = collector->backend->provides | filter_kinds(&config->filter);

	measured |= config->memory.no_smaps ? 0 : HAS_PSS;
	measured |= config->memory.max_age_ns > 0 ? WITH_MAX_AGE : 0;
	measured |= config->memory.budget_ppm ? WITH_READ_BUDGET : 0;
	measured |= collector->cgroups ? HAS_CGROUPS : 0;
	measured |= config->cmdline ? HAS_CMDLINE : 0;
	measured |= config->kthreads ? HAS_KTHREADS : 0;
	measured |= config->command.pid ? WITH_COMMAND : 0;
	/* The command's descendants are all in the recorder's namespace. */
	if (config->command.only)
		measured = (measured | ONLY_COMMAND) & ~ONLY_NAMESPACE;
	return measured;
}

static int emit_row(void *context, const struct row *row)
{
	const struct collector *collector = context;

	return collector->emit(collector->context, row);
}

int collector_open(struct collector **result, const struct collector_config *config,
		   int64_t boot_unix_ns)
{
	struct collector *collector;
	struct images *images;
	int err;

	if (!backend_own_pid())
		return log_error(ENOENT,
				 "cannot find this process in /proc; mount -t proc proc /proc");
	collector = xcalloc(1, sizeof(*collector));
	images = images_new();
	collector->config = *config;
	collector->threads = (struct thread_rows){ .emit = emit_row, .context = collector };
	collector->boot_unix_ns = boot_unix_ns;
	memory_reader_init(&collector->memory, &config->memory, config->interval_ns);
	err = open_backend(collector, images);
	if (err) {
		images_free(images);
		memory_reader_free(&collector->memory);
		free(collector);
		return err;
	}
	if (config->resources)
		collector->cgroups = cgroups_open(&collector->memory.budget, boot_unix_ns);
	collector->threads.watcher = collector->backend->watcher;
	collector->threads.tracer = collector->backend->tracer;
	collector->threads.kept = collector->backend->kept_files;
	naming_init(&collector->naming, images, collector->backend->provides);
	if (config->last_words > WORDS_OF_LOOPS && !(collector->backend->provides & HAS_STDERR))
		log_warning("--stderr needs the BPF back end; Stderr stays empty");
	if (config->traces_leaks && !collector->threads.tracer)
		log_warning(
			"--trace-leaks needs stacks, the BPF back end and Linux 6.1; no leak is traced");
	warn_of_hidden_processes(&config->filter, collector_measured(collector));
	collector->began_ns = boot_ns();
	/* All of the command's CPU time counts, though /proc rounds a birth down to a tick. */
	if (config->command.pid && !collector->backend->visit_exits)
		collector->began_ns = config->command.forked_ns - NS_PER_TICK;
	*result = collector;
	return 0;
}

void collector_close(struct collector *collector)
{
	if (!collector)
		return;
	tracked_forget_unlisted(&collector->tracked, &collector->memory, UNKNOWN);
	cgroups_close(collector->cgroups);
	memory_reader_free(&collector->memory);
	thread_rows_free(&collector->threads);
	free(collector->repeats.at);
	free(collector->next_repeats.at);
	collector->backend->close(collector->backend);
	images_free(collector->naming.images);
	free(collector);
}

static int64_t began_us(const struct collector *collector)
{
	return (collector->boot_unix_ns + collector->began_ns) / NS_PER_US;
}

/*
 * The command was forked before the run began, but has only waited since, so it gets the run's
 * start as its own: readers recognise the command by that. Its descendants started later, even if
 * /proc rounds their start times down to a tick.
 */
static void adjust_key(const struct collector *collector, struct process_key *key)
{
	if (key->pid == collector->config.command.pid)
		key->start_us = began_us(collector);
	else if (collector->config.command.only)
		key->start_us = MAX(key->start_us, began_us(collector) + 1);
}

static int finish_row(struct collector *collector, struct process *process, struct tracked *tracked)
{
	struct row *row = &process->row;

	cputime_fill_row(process->cputime, tracked ? &tracked->split : &(struct cpu_split){ 0 },
			 row);

	/* Never let the sum fall: an exiting thread briefly counts as neither live nor dead. */
	if (tracked && known(row->wait_ns))
		row->wait_ns = tracked->wait_ns = MAX(row->wait_ns, tracked->wait_ns);
	stamp_row(collector->stamp, row);
	row->lost = collector_lost(collector);
	row->sample = collector->stamp->number;
	row->pid = process->key.pid;
	row->start_us = process->key.start_us;
	if (row->start_us < began_us(collector))
		row->execs = UNKNOWN;
	/* The kernel raises its high-water mark only when memory is unmapped. */
	if (known(row->peak_rss_kb))
		row->peak_rss_kb = MAX(row->peak_rss_kb, row->memory.rss);
	/* With --all, the command's processes are among those that are younger than the run. */
	if (collector->backend->all_waits && row->kind == ROW_LIVE &&
	    row->start_us >= began_us(collector))
		thread_rows_time_out(&collector->threads, process);
	return emit_row(collector, row) ?: thread_rows_add(&collector->threads, process);
}

/* Names the process, and returns whether it passes the filter. */
static bool name_and_filter(struct collector *collector, struct process *process,
			    struct tracked *tracked)
{
	struct kept_args **kept = tracked ? &tracked->args : NULL;
	const struct collector_config *config = &collector->config;
	bool by_argv0 = config->name == NAME_ARGV0, loaded = false;

	naming_fill_row(&collector->naming, process);
	if (by_argv0 && (loaded = args_load(&collector->args, process, kept)))
		process->row.comm = collector->args.name;
	if (!filter_accepts(&config->filter, &process->row))
		return false;
	if (config->cmdline && (by_argv0 ? loaded : args_load(&collector->args, process, kept)))
		process->row.cmdline = collector->args.line;
	if (collector->cgroups)
		cgroups_add_process(collector->cgroups, process,
				    process->row.kind == ROW_EXIT || !tracked ||
					    tracked->runtime_ns != process->cputime.runtime_ns);
	collector->any_matched = true;
	return true;
}

/* Returns whether the process should have a row. */
static bool add_memory(struct collector *collector, struct process *process,
		       struct tracked *tracked)
{
	int err;

	if (process->exiting)
		return collector->config.keep_unreadable;
	if (collector->config.activity)
		process->row.anonymous_limit_kb =
			memory_limit_kb(&collector->memory, &tracked->memory);
	if (process->kthread || collector->config.memory.no_smaps)
		return true;
	err = memory_read(&collector->memory, &tracked->memory, &process->row);
	if (!err || err == -ESRCH)
		return !err;
	fields_clear(&rollup_fields, &process->row.memory);
	if (pid_list_holds(&collector->config.filter.pids, process->key.pid)) {
		collector->unreadable_named++;
		if (collector->stamp->number == 1)
			log_warning("cannot read the memory of PID %" PRId64 ": %s",
				    process->key.pid, strerror(-err));
	} else {
		collector->unreadable++;
		collector->unreadable_err = -err;
	}
	return collector->config.keep_unreadable;
}

static bool is_unchanged(const struct collector *collector, const struct process *process,
			 const struct tracked *tracked)
{
	const struct row *row = &process->row;

	return process->idle && tracked->written_in == collector->stamp->number - 1 &&
	       row->age_us > 0 && row->zombies == tracked->zombies &&
	       row->memory_owner == tracked->memory_owner && !row->kernel_stack;
}

static int visit_live(void *context, struct process *process)
{
	struct collector *collector = context;
	struct tracked *tracked;
	bool has_row;

	if (process->exiting && process->row.blocked_us < STUCK_IN_EXIT_US)
		return 0;
	adjust_key(collector, &process->key);
	tracked = tracked_find_or_add(&collector->tracked, &process->key);
	/* Listed twice if its main thread exits, or another calls exec, during the listing. */
	if (tracked->listed_in == collector->stamp->number)
		return 0;
	memory_note(&tracked->memory, process);
	/* If guard_run() abandons a read here, visit_live() is called again for this process. */
	has_row = name_and_filter(collector, process, tracked) &&
		  add_memory(collector, process, tracked);
	tracked->listed_in = collector->stamp->number;
	if (!has_row)
		return 0;
	process->row.derived.unchanged = is_unchanged(collector, process, tracked);
	tracked->runtime_ns = process->cputime.runtime_ns;
	tracked->zombies = process->row.zombies;
	tracked->memory_owner = process->row.memory_owner;
	tracked->written_in = collector->stamp->number;
	tracked->reuse = memory_reuse(&collector->memory, &tracked->memory);
	collector->live_rows++;
	return finish_row(collector, process, tracked);
}

/* Whether visit_live() would only repeat the process's previous row. If so, does its other work. */
static bool leave_out(void *context, struct sleeper *sleeper)
{
	struct collector *collector = context;
	int64_t sample = collector->stamp->number;
	struct tracked *tracked;

	if (!collector->live_rows ||
	    sorted_find(&collector->repeats, sleeper->key.pid, sizeof(int64_t)))
		return false;
	adjust_key(collector, &sleeper->key);
	tracked = tracked_find_or_add(&collector->tracked, &sleeper->key);
	if (tracked->written_in != sample - 1 || sleeper->time_us >= tracked->reuse.until_us ||
	    known(tracked->memory_owner) || sleeper->zombies != tracked->zombies ||
	    (tracked->reuse.follows_family &&
	     memory_has_family_changed(&collector->memory, &tracked->memory)) ||
	    (collector->cgroups && !cgroups_add_sleeper(collector->cgroups, sleeper->cgroups_id)))
		return false;
	images_keep(collector->naming.images, sleeper->images, ARRAY_SIZE(sleeper->images));
	tracked->listed_in = tracked->written_in = sample;
	collector->left_out++;
	return true;
}

static int visit_all_live(void *context)
{
	struct collector *collector = context;

	return collector->backend->visit_live(collector->backend, visit_live, collector);
}

static int visit_exit(void *context, struct process *process)
{
	struct collector *collector = context;
	struct tracked *tracked;

	adjust_key(collector, &process->key);
	tracked = tracked_find(&collector->tracked, &process->key);
	/* It died during this very sample, which has its live row already. */
	if (tracked && tracked->written_in == collector->stamp->number)
		return VISIT_LATER;
	if (!name_and_filter(collector, process, tracked))
		return 0;
	if (tracked)
		tracked->written_in = 0;
	return finish_row(collector, process, tracked);
}

static int withdraw_live_row(void *context, struct process *process)
{
	struct collector *collector = context;
	struct tracked *tracked;

	adjust_key(collector, &process->key);
	tracked = tracked_find(&collector->tracked, &process->key);
	if (tracked)
		tracked->written_in = 0;
	return VISIT_LATER;
}

static int hold_row(void *held, const struct row *row)
{
	row_pack(held, row);
	return 0;
}

/* Stack rows get the time at which the sample's live rows ended. */
static void end_live_rows(struct collector *collector)
{
	struct row *sample = &collector->threads.sample;

	collector->ended_ns = boot_ns();
	stamp_row(collector->stamp, sample);
	sample->sample = collector->stamp->number;
	sample->time_us = (collector->boot_unix_ns + collector->ended_ns) / NS_PER_US;
	sample->lost = collector_lost(collector);
}

/*
 * No process has both a live row and an exit row in one sample, and an exit during the last sample
 * has no later sample to go to. So the live rows are held back until the exits are known.
 */
static int emit_last_live_rows(struct collector *collector)
{
	struct backend *backend = collector->backend;
	void *context = collector->context;
	row_fn *emit = collector->emit;
	struct buffer held = { 0 };
	int err;

	collector->emit = hold_row;
	collector->context = &held;
	err = guard_run(visit_all_live, collector);
	collector->emit = emit;
	collector->context = context;
	end_live_rows(collector);
	backend->gather_exits(backend, collector->ended_ns);
	backend->visit_exits(backend, withdraw_live_row, collector);
	for (size_t at = 0; at < held.length && !err;) {
		struct process_key key;
		struct row row;

		at = (size_t)(row_unpack(&row, held.data + at) - held.data);
		key = row_key(&row);
		if (tracked_find(&collector->tracked, &key)->written_in)
			err = emit(context, &row);
	}
	buffer_free(&held);
	return err;
}

/* In a sample that leaves rows out, the lack of a row does not say that a process has gone. */
static int emit_gone_rows(struct collector *collector)
{
	int err = 0;

	for (const struct tracked *tracked = collector->tracked.all; tracked && !err;
	     tracked = tracked->hh.next) {
		struct row gone;

		if (tracked->written_in != collector->stamp->number - 1)
			continue;
		row_clear(&gone);
		row_copy_sample_cells(&gone, &collector->threads.sample);
		row_set_gone(&gone, ROW_LIVE,
			     (struct entity_key){ tracked->key.pid, tracked->key.start_us }, NULL);
		err = emit_row(collector, &gone);
	}
	return err;
}

static int emit_rows(struct collector *collector, bool last)
{
	struct backend *backend = collector->backend;
	int err = backend->list_live(backend, last);

	if (!err && last && backend->visit_exits) {
		err = emit_last_live_rows(collector);
	} else if (!err) {
		err = guard_run(visit_all_live, collector);
		end_live_rows(collector);
		if (backend->gather_exits)
			backend->gather_exits(backend, UNKNOWN);
	}
	if (!err && backend->visit_exits)
		err = backend->visit_exits(backend, visit_exit, collector);
	if (!err && collector->left_out)
		err = emit_gone_rows(collector);
	err = err ?: thread_rows_take_trace(&collector->threads, last);
	return err ?: thread_rows_end_sample(&collector->threads, last || backend->all_waits);
}

static void warn_of_missing_pids(const struct collector *collector)
{
	const struct pid_list *named = &collector->config.filter.pids;

	for (size_t i = 0; i < named->count; i++) {
		const struct tracked *tracked = collector->tracked.all;

		while (tracked && tracked->key.pid != named->pids[i])
			tracked = tracked->hh.next;
		if (!tracked)
			log_warning("PID %d is not a live user process", named->pids[i]);
	}
}

static void warn_of_unreadable(struct collector *collector)
{
	if (!collector->unreadable || collector->warned_of_unreadable)
		return;
	collector->warned_of_unreadable = true;
	log_warning("cannot read the memory of %" PRId64 " process%s (%s), so %s; %s",
		    collector->unreadable, collector->unreadable == 1 ? "" : "es",
		    strerror(collector->unreadable_err),
		    collector->config.keep_unreadable
			    ? "those cells are empty, and a 26-column CSV has no rows for them"
			    : "their rows are left out",
		    collector->unreadable_err == ENOENT
			    ? "the kernel needs CONFIG_PROC_PAGE_MONITOR"
			    : "that takes root or CAP_SYS_PTRACE");
}

int collector_sample(struct collector *collector, const struct stamp *stamp, enum sample_rows rows,
		     row_fn *emit, void *context)
{
	const struct sorted repeated = collector->repeats;
	bool last = rows == ALL_ROWS_AT_END;
	int err;

	collector->repeats = collector->next_repeats;
	collector->next_repeats = (struct sorted){ .at = repeated.at };
	collector->backend->leave_out = rows == CHANGED_ROWS ? leave_out : NULL;
	collector->live_rows = collector->left_out = 0;
	collector->stamp = stamp;
	collector->emit = emit;
	collector->context = context;
	collector->unreadable = collector->unreadable_named = 0;
	memory_begin_sample(&collector->memory);
	err = emit_rows(collector, last);
	collector->backend->all_waits = false;
	if (err)
		return err;
	if (stamp->number == 1)
		warn_of_missing_pids(collector);
	/* Growing buffers, and the rows held back in the last sample, leave holes in the heap. */
	if (stamp->number == 1 || last)
		malloc_trim(0);
	warn_of_unreadable(collector);
	if (last && !collector->any_matched &&
	    (filter_kinds(&collector->config.filter) & ~ONLY_PIDS))
		log_warning("no process matched the filters");
	tracked_forget_unlisted(&collector->tracked, &collector->memory, stamp->number);
	memory_end_sample(&collector->memory);
	images_sweep(collector->naming.images);
	return 0;
}

int collector_give_cgroup_rows(struct collector *collector, const struct row *blank, row_fn *emit,
			       void *context)
{
	return collector->cgroups ? cgroups_give_rows(collector->cgroups, blank, emit, context) : 0;
}

void collector_time_out(struct collector *collector)
{
	collector->backend->all_waits = true;
}

bool collector_can_trace_leak(const struct collector *collector)
{
	return collector->threads.tracer && !collector->threads.is_tracing;
}

void collector_trace_leak(struct collector *collector, struct process_key key)
{
	collector->threads.leaker = key;
	collector_repeat(collector, key.pid);
}

void collector_repeat(struct collector *collector, int64_t pid)
{
	if (collector->config.skips_idle)
		sorted_get(&collector->next_repeats, pid, sizeof(pid));
}

int64_t collector_left_out(const struct collector *collector)
{
	return collector->left_out;
}

int64_t collector_unreadable(const struct collector *collector)
{
	return collector->unreadable + collector->unreadable_named;
}

/* The context for guard_run() when one process's memory is read between samples. */
struct memory_request {
	struct memory_reader *reader;
	struct memory_state *state;
	struct row row;
};

static int read_memory(void *context)
{
	struct memory_request *request = context;

	return memory_read(request->reader, request->state, &request->row);
}

int64_t collector_read_pss(struct collector *collector, const struct process_key *key)
{
	struct tracked *tracked = tracked_find(&collector->tracked, key);
	struct memory_request request = { &collector->memory,
					  .state = tracked ? &tracked->memory : NULL };

	return !tracked || guard_run(read_memory, &request) ? UNKNOWN : request.row.memory.pss;
}

static int allow_snapshot(void *context)
{
	struct memory_request *request = context;

	return (int)memory_allow_snapshot(request->reader, request->state);
}

struct snapshot_permit collector_permit_snapshot(struct collector *collector,
						 const struct process_key *key)
{
	struct tracked *tracked = tracked_find(&collector->tracked, key);
	struct memory_request request = { &collector->memory,
					  .state = tracked ? &tracked->memory : NULL };
	int walks = tracked ? guard_run(allow_snapshot, &request) : -ESRCH;

	if (walks < 0)
		return (struct snapshot_permit){ SNAPSHOT_LATER };
	return (struct snapshot_permit){ (enum snapshot_walks)walks,
					 tracked->memory.now.space.tid };
}

int64_t collector_began_ns(const struct collector *collector)
{
	return collector->began_ns;
}

int64_t collector_ended_ns(const struct collector *collector)
{
	return collector->ended_ns;
}

int64_t collector_skipped_hooks(const struct collector *collector)
{
	struct backend *backend = collector->backend;

	return backend->skipped_hooks ? backend->skipped_hooks(backend) : UNKNOWN;
}

int64_t collector_missed_checks(const struct collector *collector, bool at_end)
{
	struct watcher *watcher = collector->backend->watcher;

	return watcher ? watcher_missed_checks(watcher, at_end) : UNKNOWN;
}

int64_t collector_lost(const struct collector *collector)
{
	struct backend *backend = collector->backend;

	return backend->lost ? backend->lost(backend) : UNKNOWN;
}

void collector_explain_losses(const struct collector *collector)
{
	if (collector->backend->explain_losses)
		collector->backend->explain_losses(collector->backend);
}

int64_t collector_command_signalled_ns(const struct collector *collector, int signal)
{
	struct backend *backend = collector->backend;

	return backend->command_signalled_ns ? backend->command_signalled_ns(backend, signal) : 0;
}

int64_t collector_process_of_dead_thread(const struct collector *collector, int64_t tid)
{
	struct backend *backend = collector->backend;

	return backend->process_of_dead_thread ? backend->process_of_dead_thread(backend, tid)
					       : UNKNOWN;
}

int64_t collector_helper_cpu_ns(const struct collector *collector)
{
	struct backend *backend = collector->backend;

	return backend->helper_cpu_ns ? backend->helper_cpu_ns(backend) : 0;
}

int collector_backlog_fd(const struct collector *collector)
{
	return collector->backend->backlog_fd;
}

int64_t collector_kernel_bytes(const struct collector *collector)
{
	return collector->backend->kernel_bytes +
	       collector->memory.budget.open * (getpagesize() + OPEN_FILE_OVERHEAD_BYTES);
}
