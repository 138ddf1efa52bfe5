// SPDX-License-Identifier: MIT
#include "collect/collector.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/log.h"
#include "collect/args.h"

#define OPEN_FILE_OVERHEAD_BYTES 1400 /* struct file, seq_file, dentry and inode */

/* What is remembered of a live process from one sample to the next. */
struct tracked {
	struct process_key key;
	UT_hash_handle hh;
	int64_t listed_in; /* sample numbers */
	int64_t written_in;
	pid_t reader_tid;
	struct cpu_split split;
	struct memory_state memory;
};

struct collector {
	struct collector_config config;
	struct backend *backend;
	struct tracked *tracked;
	struct memory_reader memory;
	struct args args;
	bool warned_of_unreadable;
	bool any_admitted;

	/* The sample under way */
	const struct stamp *stamp;
	row_fn *emit;
	void *context;
	struct tracked *expected; /* processes mostly come in the same order as last time */
	int64_t unreadable;
	int64_t unreadable_named; /* by -p; each gets a warning of its own */
	int unreadable_err;
};

static struct backend_config backend_config_for(struct collector_config *config,
						int64_t boot_unix_ns)
{
	bool tree = config->command.pid && config->command.only;

	return (struct backend_config){
		.only = tree ? (struct pid_list){ &config->command.pid, 1 } : config->filter.pids,
		.follow = config->filter.follow || tree,
		.command = config->command.pid,
		.kthreads = config->kthreads,
		.exits = !config->no_exits,
		.details = config->details || config->filter.users.count ||
			   config->filter.cgroups.count,
		.args = config->cmdline || config->name == NAME_ARGV0,
		.counters = config->memory.no_smaps || config->memory.max_age_ns,
		.debug = config->debug,
		.boot_unix_ns = boot_unix_ns,
	};
}

uint64_t collector_measured(const struct collector *collector)
{
	const struct collector_config *config = &collector->config;
	uint64_t measured = collector->backend->provides | filter_kinds(&config->filter);

	measured |= config->memory.no_smaps ? 0 : HAS_PSS;
	measured |= collector->memory.policy.max_age_ns ? WITH_MAX_AGE : 0;
	measured |= config->cmdline ? HAS_CMDLINE : 0;
	measured |= config->kthreads ? HAS_KTHREADS : 0;
	measured |= config->command.pid ? WITH_COMMAND : 0;
	/* The command's descendants are all in the recorder's namespace. */
	if (config->command.pid && config->command.only)
		measured = (measured | ONLY_COMMAND) & ~ONLY_NAMESPACE;
	return measured;
}

int collector_open(struct collector **result, const struct collector_config *config,
		   int64_t boot_unix_ns)
{
	struct backend_config wanted;
	struct collector *collector;
	int err;

	if (!backend_own_pid())
		return log_error(ENOENT,
				 "cannot find this process in /proc; mount -t proc proc /proc");
	collector = xcalloc(1, sizeof(*collector));
	collector->config = *config;
	memory_reader_init(&collector->memory, &config->memory);
	wanted = backend_config_for(&collector->config, boot_unix_ns);
	err = backend_open(&collector->backend, (enum backend_choice)config->backend, &wanted);
	if (err) {
		free(collector);
		return err;
	}
	if (config->memory.max_age_ns && !collector->backend->has_mm_id) {
		log_warning("--max-age needs the BPF back end; reading every process afresh");
		collector->memory.policy.max_age_ns = 0;
	}
	if (collector_measured(collector) & ONLY_NAMESPACE)
		log_warning(
			"/proc shows more than this PID namespace, and only processes in the namespace are seen; use unshare --mount-proc");
	*result = collector;
	return 0;
}

void collector_close(struct collector *collector)
{
	if (!collector)
		return;
	for (struct tracked *tracked = collector->tracked; tracked; tracked = tracked->hh.next)
		memory_state_release(&collector->memory, &tracked->memory);
	HASH_RELEASE(collector->tracked, free);
	collector->backend->close(collector->backend);
	free(collector);
}

static struct tracked *find_tracked(const struct collector *collector,
				    const struct process_key *key)
{
	struct tracked *tracked;

	HASH_FIND(hh, collector->tracked, key, sizeof(*key), tracked);
	return tracked;
}

static struct tracked *track(struct collector *collector, const struct process_key *key)
{
	struct tracked *tracked = collector->expected;

	if (!tracked || memcmp(&tracked->key, key, sizeof(*key)) != 0)
		tracked = find_tracked(collector, key);
	if (!tracked) {
		tracked = xcalloc(1, sizeof(*tracked));
		tracked->key = *key;
		memory_state_init(&tracked->memory);
		HASH_ADD(hh, collector->tracked, key, sizeof(*key), tracked);
	}
	collector->expected = tracked->hh.next;
	return tracked;
}

static void forget_unlisted(struct collector *collector)
{
	struct tracked *tracked, *next;

	HASH_ITER (hh, collector->tracked, tracked, next) {
		if (tracked->listed_in == collector->stamp->number)
			continue;
		HASH_DEL(collector->tracked, tracked);
		memory_state_release(&collector->memory, &tracked->memory);
		free(tracked);
	}
}

static int finish_row(struct collector *collector, struct process *process, struct tracked *tracked)
{
	struct row *row = &process->row;

	cputime_fill_row(process->cputime, tracked ? &tracked->split : &(struct cpu_split){ 0 },
			 row);

	stamp_row(collector->stamp, row);
	row->lost = collector_lost(collector);
	row->sample = collector->stamp->number;
	row->pid = process->key.pid;
	row->start_us = process->key.start_us;
	/* The kernel raises its high-water mark only when memory is unmapped. */
	if (known(row->peak_rss_kb))
		row->peak_rss_kb = MAX(row->peak_rss_kb, row->memory.rss);
	return collector->emit(collector->context, row);
}

/* Names the process, and returns whether it passes the filter. */
static bool admit(struct collector *collector, struct process *process)
{
	const struct collector_config *config = &collector->config;
	bool by_argv0 = config->name == NAME_ARGV0, loaded = false;

	if (by_argv0 && (loaded = args_load(&collector->args, process)))
		process->row.comm = collector->args.name;
	if (!filter_accepts(&config->filter, &process->row))
		return false;
	if (config->cmdline && (by_argv0 ? loaded : args_load(&collector->args, process)))
		process->row.cmdline = collector->args.line;
	collector->any_admitted = true;
	return true;
}

/* Returns whether the process should have a row. */
static bool add_memory(struct collector *collector, struct process *process,
		       struct tracked *tracked)
{
	int err = memory_read(&collector->memory, &tracked->memory, process);

	if (!err || err == -ESRCH)
		return !err;
	fields_clear(&rollup_fields, &process->row.memory);
	if (!pid_list_holds(&collector->config.filter.pids, process->key.pid)) {
		collector->unreadable++;
		collector->unreadable_err = -err;
		return collector->config.keep_unreadable;
	}
	collector->unreadable_named++;
	if (collector->stamp->number == 1) {
		log_warning("cannot read the memory of PID %" PRId64 ": %s", process->key.pid,
			    strerror(-err));
	}
	return collector->config.keep_unreadable;
}

static int visit_live(void *context, struct process *process)
{
	struct collector *collector = context;
	struct tracked *tracked = track(collector, &process->key);

	/* Listed twice if its main thread exits, or another calls exec, during the listing. */
	if (tracked->listed_in == collector->stamp->number)
		return 0;
	tracked->listed_in = collector->stamp->number;
	tracked->reader_tid = process->reader_tid;
	if (!admit(collector, process) || !add_memory(collector, process, tracked))
		return 0;
	tracked->written_in = collector->stamp->number;
	return finish_row(collector, process, tracked);
}

static int visit_exit(void *context, struct process *process)
{
	struct collector *collector = context;
	struct tracked *tracked = find_tracked(collector, &process->key);

	/* It died during this very sample, which has its live row already. */
	if (tracked && tracked->written_in == collector->stamp->number)
		return VISIT_LATER;
	return admit(collector, process) ? finish_row(collector, process, tracked) : 0;
}

static void warn_of_missing_pids(const struct collector *collector)
{
	const struct pid_list *named = &collector->config.filter.pids;

	for (size_t i = 0; i < named->count; i++) {
		const struct tracked *tracked = collector->tracked;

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
		    collector->config.keep_unreadable ? "those cells are empty"
						      : "their rows are left out",
		    collector->unreadable_err == ENOENT
			    ? "the kernel needs CONFIG_PROC_PAGE_MONITOR"
			    : "that takes root or CAP_SYS_PTRACE");
}

int collector_sample(struct collector *collector, const struct stamp *stamp, bool last,
		     row_fn *emit, void *context)
{
	struct backend *backend = collector->backend;
	int err;

	collector->stamp = stamp;
	collector->emit = emit;
	collector->context = context;
	collector->expected = collector->tracked;
	collector->unreadable = collector->unreadable_named = 0;
	err = backend->visit_live(backend, visit_live, collector);
	if (!err && backend->visit_exits)
		err = backend->visit_exits(backend, last, visit_exit, collector);
	if (err)
		return err;
	if (stamp->number == 1) {
		warn_of_missing_pids(collector);
		/* The buffers have grown to their size, and left holes behind. */
		malloc_trim(0);
	}
	warn_of_unreadable(collector);
	if (last && !collector->any_admitted &&
	    (filter_kinds(&collector->config.filter) & ~ONLY_PIDS))
		log_warning("no process matched the filters");
	forget_unlisted(collector);
	return 0;
}

pid_t collector_reader_tid(const struct collector *collector, const struct process_key *key)
{
	const struct tracked *tracked = find_tracked(collector, key);

	return tracked ? tracked->reader_tid : 0;
}

int64_t collector_unreadable(const struct collector *collector)
{
	return collector->unreadable + collector->unreadable_named;
}

int64_t collector_read_pss(struct collector *collector, const struct process_key *key)
{
	const struct process process = { .reader_tid = collector_reader_tid(collector, key) };
	struct rollup_file once = { .fd = -1 };
	struct rollup rollup;

	if (rollup_file_read(&once, &collector->memory.budget, &process, &rollup))
		return UNKNOWN;
	return rollup.pss;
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

int collector_backlog_fd(const struct collector *collector)
{
	return collector->backend->backlog_fd;
}

int64_t collector_kernel_bytes(const struct collector *collector)
{
	return collector->backend->kernel_bytes +
	       collector->memory.budget.open * (getpagesize() + OPEN_FILE_OVERHEAD_BYTES);
}
