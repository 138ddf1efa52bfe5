// SPDX-License-Identifier: MIT
/* The back end that learns of processes from the kernel's own tables and hooks. */
#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"
#include "collect/bpf/exit_queue.h"
#include "collect/bpf/load.h"
#include "collect/bpf/sharing.h"
#include "collect/threads/watcher.h"
#include "collect/waits.h"

#define SPARE_HEAP_BYTES (128 << 10) /* glibc's default, which bpf_load() raises */

/* The longest that an idle record is reused: a signature misses changes such as a prlimit(). */
#define MAX_IDLE_NS (60 * NS_PER_S)

/* A sleeping thread that the list_waits program has found. */
struct listed_wait {
	int64_t pid;
	struct wait wait;
};

struct bpf_backend {
	struct backend base;
	struct bpf_hooks hooks;
	struct exit_queue *exits;
	struct stack_queue *stacks;
	struct decoder decoder;
	int64_t offset_ns;  /* the recorder's CLOCK_BOOTTIME, less the kernel's */
	bool frees_listing; /* between samples: cheap next to reading smaps_rollup */

	/* The latest listing */
	struct buffer records;
	size_t visited; /* bytes of `records` */
	int64_t listed_ns;
	struct mm_owner *owners;
	struct zombies zombies;
	struct sharers *sharers;
	struct listed_threads threads;

	/* With skips_idle, when the kernel lists an idle process as only an idle_record */
	struct buffer from_kernel;
	struct buffer previous_records;
	int64_t full_listing_ns; /* when every process was last described in full */

	/* Sleeping threads, for the live rows of their processes */
	struct waits waits;
	struct buffer waits_text;
	struct listed_wait *listed_waits; /* sorted by PID */
	size_t wait_count;
};

static int64_t scan_field(const char **at)
{
	int64_t value = number_scan(at);

	*at += strspn(*at, " \t");
	return value;
}

/* The main thread comes first among its process's. */
static int compare_waits(const void *a, const void *b)
{
	const struct listed_wait *first = a, *second = b;
	int order = descending(second->pid, first->pid);

	return order ? order
		     : descending(first->wait.tid == first->pid, second->wait.tid == second->pid);
}

/* Call after list_processes(). Lists the blocked threads or, with all_waits, all sleeping ones. */
static int list_waits(struct bpf_backend *backend)
{
	struct recorder_bpf__bss *globals = backend->hooks.globals;
	int err;

	waits_begin_listing(&backend->waits);
	backend->wait_count = 0;
	if (!backend->base.all_waits && !globals->any_blocked)
		return 0;
	globals->any_blocked = false;
	globals->list_all_waits = backend->base.all_waits;
	err = bpf_list(backend->hooks.links.list_waits, &backend->waits_text);
	for (const char *at = backend->waits_text.data; !err && *at; at = strchr(at, '\n') + 1) {
		struct listed_wait listed;

		listed.pid = scan_field(&at);
		listed.wait.tid = scan_field(&at);
		listed.wait.blocked = scan_field(&at);
		listed.wait.switches = scan_field(&at);
		listed.wait.frames = at;
		backend->listed_waits =
			grow_array(backend->listed_waits, backend->wait_count, sizeof(listed));
		backend->listed_waits[backend->wait_count++] = listed;
	}
	if (backend->wait_count)
		qsort(backend->listed_waits, backend->wait_count, sizeof(struct listed_wait),
		      compare_waits);
	return err;
}

static void add_waits(struct bpf_backend *backend, int64_t pid, struct row *row)
{
	const struct listed_wait *listed = backend->listed_waits;
	size_t low = 0;

	for (size_t high = backend->wait_count; low < high;) {
		size_t middle = (low + high) / 2;

		if (listed[middle].pid < pid)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < backend->wait_count && listed[low].pid == pid; low++)
		waits_add(&backend->waits, &listed[low].wait, row);
}

/* The texts between the records leave them unaligned. */
static __u32 kind_at(const struct buffer *records, size_t at)
{
	__u32 kind;

	memcpy(&kind, records->data + at, sizeof(kind));
	return kind;
}

/* Copies a process's previous record. Both listings are in PID order, so *at only advances. */
static bool copy_idle_record(const struct buffer *before, size_t *at, __u32 tgid,
			     struct buffer *records)
{
	struct process_record record;
	const char *text;

	while ((text = decode_next(before, at, &record))) {
		if (record.id.tgid != tgid)
			continue;
		record.flags |= RECORD_IDLE;
		buffer_append(records, &record, sizeof(record));
		buffer_append(records, text, (size_t)(before->data + *at - text));
		return true;
	}
	return false;
}

/*
 * Rebuilds `records` from the kernel's listing, with each idle_record replaced by that process's
 * previous full record. False if a process has none: every process must then be described again.
 */
static bool expand_idle_records(struct bpf_backend *backend)
{
	const struct buffer *given = &backend->from_kernel, before = backend->records;
	struct buffer *records = &backend->records;
	struct process_record record;
	size_t searched = 0;

	*records = backend->previous_records;
	backend->previous_records = before;
	records->length = 0;
	for (size_t at = 0, start = 0; at < given->length; start = at) {
		__u32 kind = kind_at(given, at);
		struct idle_record idle;

		if (kind == RECORD_IDLE_PROCESS) {
			memcpy(&idle, given->data + at, sizeof(idle));
			at += sizeof(idle);
			if (!copy_idle_record(&before, &searched, idle.tgid, records))
				return false;
			continue;
		}
		if (decode_small_bytes(kind))
			at += decode_small_bytes(kind);
		else
			decode_next(given, &at, &record);
		buffer_append(records, given->data + start, at - start);
	}
	return true;
}

static int list_processes(struct bpf_backend *backend, bool full)
{
	const struct bpf_link *iterator = backend->hooks.links.list_processes;
	int err;

	if (!backend->hooks.settings.signatures)
		return bpf_list(iterator, &backend->records);
	full |= !backend->full_listing_ns || boot_ns() - backend->full_listing_ns > MAX_IDLE_NS;
	for (;; full = true) {
		if (full) {
			backend->full_listing_ns = boot_ns();
			backend->hooks.globals->signature_salt++;
		}
		err = bpf_list(iterator, &backend->from_kernel);
		if (err || expand_idle_records(backend))
			break;
	}
	if (full)
		buffer_release_pages(&backend->from_kernel);
	return err;
}

static void find_sharers(const struct bpf_backend *backend)
{
	struct process_record record;

	backend->sharers->count = 0;
	for (size_t at = 0; decode_next(&backend->records, &at, &record);)
		if (!(record.flags & RECORD_BORROWED_MM))
			sharers_add(backend->sharers,
				    (struct sharer){
					    .env_end = (int64_t)record.env_end,
					    .pid = record.pid,
					    .rss_kb = (int64_t)record.rss_pages *
						      backend->decoder.page_kb,
					    .minor_faults = (int64_t)record.live.usage.minor_faults,
				    });
}

static void begin_listing(struct recorder_bpf__bss *globals, bool last)
{
	__u64 now_ns = (__u64)boot_ns();

	globals->listing_interval_ns = globals->listing_ns ? now_ns - globals->listing_ns : 0;
	globals->listing_ns = now_ns;
	globals->last_listing = last;
}

static int list_live(struct backend *base, bool last)
{
	struct bpf_backend *backend = (struct bpf_backend *)base;
	int err, retries = 0;

	begin_listing(backend->hooks.globals, last);
	backend->hooks.globals->timed_out |= base->all_waits;
	do {
		err = list_processes(backend, retries || base->all_waits);
		if (!err && (base->provides & HAS_HANGS))
			err = list_waits(backend);
	} while (blocking_waits_for_memory(err, &retries));
	if (err)
		return log_errno(-err, "cannot list the processes");
	backend->listed_ns = boot_ns() - backend->offset_ns;
	backend->visited = 0;
	/* For the program names of processes that have called exec since the previous sample. */
	if (backend->exits)
		exit_queue_drain(backend->exits);
	mm_owners_free(backend->owners);
	backend->owners = mm_owners_find(&backend->records);
	find_sharers(backend);
	if (base->provides & HAS_ZOMBIES)
		decode_small_records(&backend->records, &backend->zombies, &backend->threads);
	return 0;
}

static bool is_left_out(struct bpf_backend *backend, const struct process_record *record,
			void *context)
{
	struct sleeper sleeper;

	/* The files of a deleted program are kept only while it has rows. */
	if (!backend->base.leave_out ||
	    (record->flags & (RECORD_IDLE | RECORD_EXE_DELETED)) != RECORD_IDLE)
		return false;
	sleeper = decode_sleeper(&backend->decoder, record, backend->listed_ns);
	if (backend->base.provides & HAS_ZOMBIES)
		sleeper.zombies = zombies_of(&backend->zombies, record->pid);
	return backend->base.leave_out(context, &sleeper);
}

static int visit_live(struct backend *base, visit_fn *visit, void *context)
{
	struct bpf_backend *backend = (struct bpf_backend *)base;
	struct process_record record;
	const char *text;
	int err = 0;

	for (size_t at = backend->visited;
	     !err && (text = decode_next(&backend->records, &at, &record)); backend->visited = at) {
		int64_t owner = mm_owner_of(backend->owners, &record);
		struct process process;

		if (!(record.flags & (RECORD_HAS_MM | RECORD_KTHREAD | RECORD_EXITING)) ||
		    (!known(owner) && is_left_out(backend, &record, context)))
			continue;
		decode_live(&backend->decoder, &record, text, backend->listed_ns, &process);
		if (known(owner))
			process.row.memory_owner = owner;
		if (base->provides & HAS_ZOMBIES)
			process.row.zombies = zombies_of(&backend->zombies, record.pid);
		add_waits(backend, record.pid, &process.row);
		process.threads =
			listed_threads_of(&backend->threads, record.pid, &process.thread_count);
		process.interval_ns = (int64_t)backend->hooks.globals->listing_interval_ns;
		err = visit(context, &process);
	}
	if (!err && backend->frees_listing)
		buffer_release_pages(&backend->records);
	return err;
}

static void gather_exits(struct backend *base, int64_t end_ns)
{
	struct bpf_backend *backend = (struct bpf_backend *)base;

	exit_queue_gather(backend->exits, known(end_ns) ? end_ns - backend->offset_ns : UNKNOWN);
}

static int visit_exits(struct backend *base, visit_fn *visit, void *context)
{
	struct bpf_backend *backend = (struct bpf_backend *)base;

	return exit_queue_visit(backend->exits, &backend->decoder, visit, context);
}

static struct losses read_losses(const struct backend *base)
{
	const struct bpf_backend *backend = (const struct bpf_backend *)base;
	struct losses losses = backend->hooks.globals->losses;

	losses.ring_full += (__u64)exit_queue_lost(backend->exits);
	return losses;
}

static int64_t lost(struct backend *base)
{
	struct losses losses = read_losses(base);

	return (int64_t)(losses.ring_full + losses.table_full + losses.hook_skipped);
}

/* Not the exit programs: they back each other up, and an exit that all miss counts as lost. */
static int64_t skipped_hooks(struct backend *base)
{
	const struct bpf_hooks *hooks = &((struct bpf_backend *)base)->hooks;

	return bpf_skipped_runs(hooks->on_fork) + bpf_skipped_runs(hooks->on_exec) +
	       bpf_skipped_runs(hooks->on_signal) + bpf_skipped_runs(hooks->on_free);
}

static struct stack_queue_counts stack_counts(const struct backend *base)
{
	struct stack_queue *stacks = ((const struct bpf_backend *)base)->stacks;

	return stacks ? stack_queue_counts(stacks) : (struct stack_queue_counts){ 0 };
}

static int64_t helper_cpu_ns(struct backend *base)
{
	return stack_counts(base).helper_cpu_ns;
}

static void explain_losses(struct backend *base)
{
	const struct bpf_backend *backend = (const struct bpf_backend *)base;
	int64_t helper_failures = stack_counts(base).helper_failures;
	int64_t partial = exit_queue_partial(backend->exits);
	struct losses losses = read_losses(base);
	int64_t skipped = skipped_hooks(base);

	if (partial)
		log_warning(
			"%" PRId64
			" exits have no final figures, so the totals of CPU time and I/O are too low; the recorder needs more CPU time, or a shorter -i",
			partial);
	if (skipped)
		log_warning(
			"the kernel skipped %" PRId64
			" calls of other BPF hooks; no row is lost, but some may lack their killer or some CPU time",
			skipped);
	if (losses.execs)
		log_warning(
			"%llu exec events were dropped because the ring buffer was filling, so those processes may have Comm as their Program",
			losses.execs);
	if (losses.memory)
		log_warning(
			"%llu exits were seen too late to measure their memory, so check --max-rss cannot pass them",
			losses.memory);
	if (losses.last_words)
		log_warning("exit rows whose Stderr was lost: %llu", losses.last_words);
	if (losses.thread_stacks)
		log_warning(
			"%llu threads of killed processes have no stack, since too many died at once; a deadlock among them may be missed",
			losses.thread_stacks);
	if (helper_failures)
		log_warning(
			"stacks on which the helper process failed or ran out of time: %" PRId64,
			helper_failures);
	if (losses.ring_full)
		log_warning("%llu exits were lost while the recorder was stopped or starved of CPU",
			    losses.ring_full);
	if (losses.table_full)
		log_warning(
			"%llu exits were lost: over %u more processes existed than at the start",
			losses.table_full, backend->hooks.settings.spare_procs);
	if (losses.hook_skipped)
		log_warning("%llu exits were lost: the kernel skipped the exit hook",
			    losses.hook_skipped);
}

static int64_t command_signalled_ns(struct backend *base, int signal)
{
	const struct bpf_backend *backend = (const struct bpf_backend *)base;
	__u64 ns = backend->hooks.globals->command_signalled_ns[signal % STANDARD_SIGNALS];

	return ns ? (int64_t)ns + backend->offset_ns : 0;
}

static int64_t process_of_dead_thread(struct backend *base, int64_t tid)
{
	return dead_threads_find(((struct bpf_backend *)base)->hooks.globals->dead_threads, tid);
}

static void close_backend(struct backend *base)
{
	struct bpf_backend *backend = (struct bpf_backend *)base;

	exit_queue_close(backend->exits);
	if (watcher_free(base->tracer) && watcher_free(base->watcher) &&
	    stack_queue_free(backend->stacks))
		kept_files_free(base->kept_files);
	bpf_hooks_close(&backend->hooks);
	mm_owners_free(backend->owners);
	zombies_clear(&backend->zombies);
	waits_free(&backend->waits);
	buffer_free(&backend->waits_text);
	free(backend->listed_waits);
	free(backend->threads.at);
	buffer_free(&backend->from_kernel);
	buffer_free(&backend->previous_records);
	buffer_free(&backend->records);
	free(backend);
}

static bool looks_at_living(const struct bpf_backend *backend, const struct backend_config *config)
{
	const struct recorder_bpf__bss *globals = backend->hooks.globals;

	return config->stacks && config->options->looks && globals->kernel_reads_living_threads &&
	       !globals->proc_is_outer;
}

static void take_stacks(struct bpf_backend *backend, const struct backend_config *config)
{
	struct file_access access = bpf_file_access(backend->hooks.is_mapped_file);
	struct backend *base = &backend->base;

	base->kept_files = access.kept = kept_files_new();
	backend->stacks = stack_queue_new(access);
	base->provides |= HAS_STACKS;
	if (!looks_at_living(backend, config))
		return;
	base->watcher = watcher_new(backend->stacks, access.kept, config->options->debug);
	base->provides |= HAS_DEADLOCKS;
	if (config->options->traces_leaks)
		base->tracer = watcher_new(backend->stacks, access.kept, config->options->debug);
}

static int watch_exits(struct bpf_backend *backend, const struct backend_config *config)
{
	enum last_words last_words = config->options->last_words;
	struct backend *base = &backend->base;
	int err;

	if (config->stacks)
		take_stacks(backend, config);
	err = exit_queue_open(&backend->exits, &backend->hooks, config, backend->stacks,
			      base->kept_files);
	if (err)
		return err;
	base->provides |= HAS_EXITS | HAS_CAUSES;
	if (last_words)
		base->provides |= last_words == WORDS_OF_LOOPS ? HAS_LAST_WORDS : HAS_STDERR;
	base->visit_exits = visit_exits;
	base->gather_exits = gather_exits;
	base->lost = lost;
	base->skipped_hooks = skipped_hooks;
	base->explain_losses = explain_losses;
	base->helper_cpu_ns = helper_cpu_ns;
	base->backlog_fd = exit_queue_backlog_fd(backend->exits);
	return 0;
}

static uint64_t provided_measures(const struct recorder_bpf__bss *globals, bool activity)
{
	uint64_t provides = BACKEND_BASICS | HAS_SHARING;

	provides |= globals->proc_is_outer ? ONLY_NAMESPACE : 0;
	if (!activity)
		return provides;
	provides |= globals->kernel_counts_io ? HAS_IO : 0;
	provides |= globals->kernel_counts_waiting ? HAS_WAIT : 0;
	return provides | HAS_SWITCHES | HAS_FILES | HAS_ZOMBIES | HAS_HANGS | HAS_THREADS;
}

int backend_open_bpf(struct backend **result, const struct backend_config *config,
		     struct refusal *refusal)
{
	const struct memory_policy *memory = &config->options->memory;
	struct bpf_backend *backend = xcalloc(1, sizeof(*backend));
	int err = bpf_load(&backend->hooks, config, refusal);

	/* libbpf has just freed the kernel's BTF, many times this program's own memory. */
	mallopt(M_TRIM_THRESHOLD, SPARE_HEAP_BYTES);
	malloc_trim(0);
	if (!err)
		err = privilege_keep(
			COLLECTOR_CAPABILITIES(config) | CAPABILITY(CAP_BPF) |
			(looks_at_living(backend, config) ? LOOKING_CAPABILITIES : 0) |
			(config->options->traces_leaks ? CAPABILITY(CAP_SYS_ADMIN) : 0));
	if (err) {
		close_backend(&backend->base);
		return err;
	}
	backend->offset_ns = backend->hooks.globals->boottime_offset_ns;
	backend->decoder.boot_unix_ns = config->boot_unix_ns + backend->offset_ns;
	/* With these options, most processes' smaps_rollup is read at every sample. */
	backend->frees_listing =
		!memory->no_smaps && memory->max_age_ns <= 0 && !memory->budget_ppm;
	backend->sharers = config->sharers;
	backend->decoder.page_kb = getpagesize() / 1024;
	backend->base = (struct backend){
		.list_live = list_live,
		.visit_live = visit_live,
		.close = close_backend,
		.command_signalled_ns = command_signalled_ns,
		.process_of_dead_thread = process_of_dead_thread,
		.provides = provided_measures(backend->hooks.globals, config->options->activity),
		.backlog_fd = -1,
		.kernel_bytes = backend->hooks.map_bytes,
	};
	backend->decoder.provides = backend->base.provides;
	err = config->exits ? watch_exits(backend, config) : 0;
	if (err) {
		close_backend(&backend->base);
		return err;
	}
	*result = &backend->base;
	return 0;
}
