// SPDX-License-Identifier: MIT
#include "collect/collector.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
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
	int64_t boot_unix_ns;
	int64_t opened_ns;
	struct tracked *tracked;
	struct memory_reader memory;
	struct args args;
	bool warned_of_unreadable;
	bool any_admitted;

	/* The sample under way */
	const struct sample *sample;
	row_fn *emit;
	void *context;
	struct tracked *expected; /* processes mostly come in the same order as last time */
	int64_t unreadable;
	int64_t unreadable_named; /* by -p; each gets a warning of its own */
	int unreadable_err;
};

static int open_backend(struct collector *collector)
{
	struct collector_config *config = &collector->config;
	bool tree = config->command.pid && config->command.only;
	const struct backend_config wanted = {
		.only = tree ? (struct pid_list){ &config->command.pid, 1 } : config->pids,
		.follow = config->follow || tree,
		.command = config->command.pid,
		.kthreads = config->kthreads,
		.exits = !config->no_exits,
		.details = config->details || config->filter.users.count ||
			   config->filter.cgroups.count,
		.args = config->cmdline || config->name == NAME_ARGV0,
		.counters = config->memory.no_smaps || config->memory.max_age_ns,
		.debug = config->debug,
		.boot_unix_ns = collector->boot_unix_ns,
	};
	struct refusal refusal = { 0 };

	if (config->backend != BACKEND_PROC) {
		int err = backend_open_bpf(&collector->backend, &wanted, &refusal);

		if (!refusal.cure)
			return err;
		if (config->backend == BACKEND_BPF)
			return log_error(-err, "cannot use BPF: %s; %s", refusal.cause,
					 refusal.cure);
		log_warning(
			"cannot use BPF: %s; %s. Polling /proc instead, which misses exits and short-lived processes",
			refusal.cause, refusal.cure);
	}
	if (config->memory.max_age_ns)
		log_warning("--max-age needs the BPF back end; reading every process afresh");
	collector->memory.policy.max_age_ns = 0;
	return backend_open_proc(&collector->backend, &wanted);
}

int collector_open(struct collector **result, const struct collector_config *config)
{
	struct collector *collector;
	int err;

	if (!backend_own_pid())
		return log_error(ENOENT,
				 "cannot find this process in /proc; mount -t proc proc /proc");
	collector = xcalloc(1, sizeof(*collector));
	collector->config = *config;
	collector->opened_ns = boot_ns();
	collector->boot_unix_ns = clock_ns(CLOCK_REALTIME) - collector->opened_ns;
	/* All of the command's CPU time counts, though /proc rounds its birth down to a tick. */
	if (config->command.pid)
		collector->opened_ns = config->command.forked_ns - NS_PER_TICK;
	memory_reader_init(&collector->memory, &config->memory);
	err = open_backend(collector);
	if (err) {
		free(collector);
		return err;
	}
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
		if (tracked->listed_in == collector->sample->number)
			continue;
		HASH_DEL(collector->tracked, tracked);
		memory_state_release(&collector->memory, &tracked->memory);
		free(tracked);
	}
}

static void stamp(const struct collector *collector, const struct sample *sample, struct row *row)
{
	row->total_ticks = sample->total_ticks;
	row->cpus = sample->cpus;
	row->timestamp = sample->timestamp;
	row->lost = collector_lost(collector);
}

static int finish_row(struct collector *collector, struct process *process, struct tracked *tracked)
{
	struct row *row = &process->row;

	cputime_fill_row(process->cputime, tracked ? &tracked->split : &(struct cpu_split){ 0 },
			 row);

	stamp(collector, collector->sample, row);
	row->sample = collector->sample->number;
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
	if (!pid_list_holds(&collector->config.pids, process->key.pid)) {
		collector->unreadable++;
		collector->unreadable_err = -err;
		return collector->config.keep_unreadable;
	}
	collector->unreadable_named++;
	if (collector->sample->number == 1) {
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
	if (tracked->listed_in == collector->sample->number)
		return 0;
	tracked->listed_in = collector->sample->number;
	tracked->reader_tid = process->reader_tid;
	if (!admit(collector, process) || !add_memory(collector, process, tracked))
		return 0;
	tracked->written_in = collector->sample->number;
	return finish_row(collector, process, tracked);
}

static int visit_exit(void *context, struct process *process)
{
	struct collector *collector = context;
	struct tracked *tracked = find_tracked(collector, &process->key);

	/* It died during this very sample, which has its live row already. */
	if (tracked && tracked->written_in == collector->sample->number)
		return VISIT_LATER;
	return admit(collector, process) ? finish_row(collector, process, tracked) : 0;
}

static void warn_of_missing_pids(const struct collector *collector)
{
	const struct pid_list *named = &collector->config.pids;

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

int collector_sample(struct collector *collector, const struct sample *sample, bool last,
		     row_fn *emit, void *context)
{
	struct backend *backend = collector->backend;
	int err;

	collector->sample = sample;
	collector->emit = emit;
	collector->context = context;
	collector->expected = collector->tracked;
	collector->unreadable = collector->unreadable_named = 0;
	err = backend->visit_live(backend, visit_live, collector);
	if (!err && backend->visit_exits)
		err = backend->visit_exits(backend, last, visit_exit, collector);
	if (err)
		return err;
	if (sample->number == 1) {
		warn_of_missing_pids(collector);
		/* The buffers have grown to their size, and left holes behind. */
		malloc_trim(0);
	}
	warn_of_unreadable(collector);
	if (last && !collector->any_admitted && !filter_is_empty(&collector->config.filter))
		log_warning("no process matched the filters");
	forget_unlisted(collector);
	return 0;
}

int collector_mark(struct collector *collector, const struct sample *sample, enum event event,
		   row_fn *emit, void *context)
{
	int64_t time_ns = event == EVENT_START ? collector->opened_ns : boot_ns();
	struct buffer boot_id = { 0 };
	struct utsname system;
	struct row row;
	int err;

	row_clear(&row);
	stamp(collector, sample, &row);
	row.event = event;
	row.time_us = (collector->boot_unix_ns + time_ns) / NS_PER_US;
	if (!uname(&system))
		row.kernel = system.release;
	if (!buffer_read_file(&boot_id, "/proc/sys/kernel/random/boot_id")) {
		*strchrnul(boot_id.data, '\n') = '\0';
		row.boot_id = boot_id.data;
	}
	err = emit(context, &row);
	buffer_free(&boot_id);
	return err;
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
