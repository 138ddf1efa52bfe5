// SPDX-License-Identifier: MIT
#include "collect/bpf/decode.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/text.h"

/* An exit is put down to a handled signal if it follows within one of these times. */
#define SLOW_STOP_MS 90000 /* SIGTERM or SIGINT from a process: as long as systemd waits */
#define QUICK_STOP_MS 5000 /* SIGQUIT, SIGABRT or Ctrl-C */
#define PROMPT_EXIT_MS 500 /* any other, such as SIGHUP, which most programs outlive */

_Static_assert(ARGS_BYTES == CMDLINE_BYTES, "live and exit rows cut Cmdline at the same length");

static size_t text_bytes(const struct process_record *record)
{
	return (size_t)record->exe_bytes + record->cgroup_bytes + record->site_bytes +
	       record->args_bytes;
}

size_t decode_small_bytes(__u32 kind)
{
	if (kind == RECORD_THREAD)
		return sizeof(struct thread_record);
	return kind == RECORD_ZOMBIE ? sizeof(struct zombie_record) : 0;
}

union small_record {
	__u32 kind;
	struct zombie_record zombie;
	struct thread_record thread;
};

/* Takes the record at *at and moves on, unless that is a process's record or the end. */
static bool next_small(const struct buffer *records, size_t *at, union small_record *record)
{
	size_t bytes;

	if (*at >= records->length)
		return false;
	memcpy(&record->kind, records->data + *at, sizeof(record->kind));
	bytes = decode_small_bytes(record->kind);
	memcpy(record, records->data + *at, bytes);
	*at += bytes;
	return bytes;
}

const char *decode_next(const struct buffer *records, size_t *at, struct process_record *record)
{
	const char *start;

	for (union small_record small; next_small(records, at, &small);)
		;
	if (*at >= records->length)
		return NULL;
	/* The texts between the records leave them unaligned. */
	start = records->data + *at;
	memcpy(record, start, sizeof(*record));
	*at += sizeof(*record) + text_bytes(record);
	return start + sizeof(*record);
}

static int compare_threads(const void *a, const void *b)
{
	const struct thread_record *first = a, *second = b;

	return descending(second->pid, first->pid) ?: descending(second->tid, first->tid);
}

static void add_thread(struct listed_threads *threads, struct thread_record thread)
{
	thread.name[COMM_BYTES - 1] = '\0';
	threads->at = grow_array(threads->at, threads->count, sizeof(thread));
	threads->at[threads->count++] = thread;
}

void decode_small_records(const struct buffer *records, struct zombies *zombies,
			  struct listed_threads *threads)
{
	struct process_record record;
	union small_record small;
	size_t at = 0;

	zombies_clear(zombies);
	threads->count = 0;
	do {
		while (next_small(records, &at, &small))
			if (small.kind == RECORD_THREAD)
				add_thread(threads, small.thread);
			else
				zombies_add(zombies, small.zombie.ppid);
	} while (decode_next(records, &at, &record));
	if (threads->count)
		qsort(threads->at, threads->count, sizeof(*threads->at), compare_threads);
}

const struct thread_record *listed_threads_of(const struct listed_threads *threads, int64_t pid,
					      size_t *count)
{
	size_t first = 0;

	for (size_t end = threads->count; first < end;) {
		size_t middle = (first + end) / 2;

		if (threads->at[middle].pid < pid)
			first = middle + 1;
		else
			end = middle;
	}
	for (*count = 0; first + *count < threads->count && threads->at[first + *count].pid == pid;)
		++*count;
	return *count ? &threads->at[first] : NULL;
}

/* A name that was copied in the middle of a rename may lack its NUL. */
static const char *copy_comm(char out[COMM_BYTES], const char comm[COMM_BYTES])
{
	memcpy(out, comm, COMM_BYTES - 1);
	out[COMM_BYTES - 1] = '\0';
	return out;
}

void decode_exec(const struct exec_record *record, size_t bytes, struct images *images)
{
	char parent_comm[COMM_BYTES], folder[FOLDER_BYTES + 1];
	struct exec_facts exec = {
		.args = { (const char *)(record + 1), (const char *)record + bytes },
		.parent_comm = copy_comm(parent_comm, record->parent_comm),
	};
	struct program_name program;

	exec.path = arg_list_next(&exec.args);
	exec.exe = arg_list_next(&exec.args);
	exec.folder = text_join_path(folder, exec.args.at, record->folder_bytes, "");
	exec.args.at += record->folder_bytes;
	if (exec.path && program_name_from(&program, &exec))
		images_add(images, record->image, &program, exec.args);
}

static void decode_memory(const struct decoder *decoder, const struct process_record *record,
			  struct row *row)
{
	if (record->flags & RECORD_HAS_COUNTERS) {
		row->memory.rss = (int64_t)record->rss_pages * decoder->page_kb;
		row->memory.anonymous = (int64_t)record->anon_pages * decoder->page_kb;
		row->memory.swap = (int64_t)record->swap_pages * decoder->page_kb;
	}
	if (!(record->flags & RECORD_HAS_MM))
		return;
	row->vss_kb = (int64_t)record->vss_pages * decoder->page_kb;
	if (record->flags & RECORD_BORROWED_MM)
		row->memory_owner = record->ppid;
	else if (!(record->flags & RECORD_MM_REAPED))
		row->peak_rss_kb = (int64_t)record->peak_pages * decoder->page_kb;
}

static void decode_counters(const struct decoder *decoder, const struct usage *usage,
			    struct row *row)
{
	row->minor_faults = (int64_t)usage->minor_faults;
	row->major_faults = (int64_t)usage->major_faults;
	if (decoder->provides & HAS_IO) {
		row->read_bytes = (int64_t)usage->read_blocks * BLOCK_BYTES;
		row->write_bytes = (int64_t)usage->written_blocks * BLOCK_BYTES;
	}
	if (decoder->provides & HAS_WAIT)
		row->wait_ns = (int64_t)usage->wait_ns;
	if (decoder->provides & HAS_SWITCHES) {
		row->voluntary_switches = (int64_t)usage->voluntary_switches;
		row->involuntary_switches = (int64_t)usage->involuntary_switches;
	}
}

static int64_t unix_us(const struct decoder *decoder, int64_t since_boot_ns)
{
	return (decoder->boot_unix_ns + since_boot_ns) / NS_PER_US;
}

static struct process_key key_of(const struct decoder *decoder, const struct process_record *record)
{
	return (struct process_key){ record->pid, unix_us(decoder, (int64_t)record->id.start_ns) };
}

struct sleeper decode_sleeper(const struct decoder *decoder, const struct process_record *record,
			      int64_t time_ns)
{
	return (struct sleeper){
		.key = key_of(decoder, record),
		.time_us = unix_us(decoder, time_ns),
		.zombies = UNKNOWN,
		.cgroups_id = record->cgroups_id,
		.images = { record->image, record->birth_image, record->earlier_image },
	};
}

static void decode_common(struct decoder *decoder, const struct process_record *record,
			  const char *text, const struct usage *usage, struct process *process)
{
	struct row *row = &process->row;

	*process = (struct process){
		.key = key_of(decoder, record),
		.start_ns = record->id.start_ns,
		.exe_is_deleted = record->flags & RECORD_EXE_DELETED,
		.kthread = record->flags & RECORD_KTHREAD,
		.idle = record->flags & RECORD_IDLE,
		.exiting = record->flags & RECORD_EXITING,
		.mm_id = record->mm_id,
		.cgroups_id = record->cgroups_id,
		.env_end = (int64_t)record->env_end,
		.shmem_kb = (int64_t)record->shmem_pages * decoder->page_kb,
		.earlier_image = record->earlier_image,
		.image = record->image,
		.birth_image = record->birth_image,
		.forked_only = record->flags & RECORD_FORKED_ONLY,
		.renamed = record->flags & RECORD_RENAMED,
		.cputime.runtime_ns = (int64_t)usage->runtime_ns,
		.cputime.ticked = { (int64_t)usage->ticked_user_ns,
				    (int64_t)usage->ticked_system_ns },
		.cputime.shown = { (int64_t)usage->shown_user_ns, (int64_t)usage->shown_system_ns },
	};
	row_clear(row);
	row->comm = copy_comm(decoder->comm, record->comm);
	row->ppid = record->ppid;
	if (record->ppid)
		row->parent_comm = copy_comm(decoder->parent_comm, record->parent_comm);
	if (record->first_ppid)
		row->first_ppid = record->first_ppid;
	row->uid = record->uid;
	row->euid = record->euid;
	if (record->flags & RECORD_HAS_EXECS)
		row->execs = record->execs;
	if (record->earlier_peak_pages)
		row->earlier_peak_kb = (int64_t)record->earlier_peak_pages * decoder->page_kb;
	if (record->flags & RECORD_HAS_FILES) {
		row->open_files = record->open_files;
		row->max_open_files = record->max_open_files;
	}
	row->exe = text_join_path(decoder->exe, text, record->exe_bytes,
				  record->flags & RECORD_EXE_DELETED ? " (deleted)" : "");
	row->cgroup =
		text_join_path(decoder->cgroup, text + record->exe_bytes, record->cgroup_bytes, "");
	decode_memory(decoder, record, row);
}

void decode_live(struct decoder *decoder, const struct process_record *record, const char *text,
		 int64_t time_ns, struct process *process)
{
	struct row *row = &process->row;

	decode_common(decoder, record, text, &record->live.usage, process);
	decode_counters(decoder, &record->live.usage, row);
	process->reader_tid = (pid_t)record->live.reader_tid;
	row->kind = ROW_LIVE;
	row->time_us = unix_us(decoder, time_ns);
	row->state = state_letter(record->live.state);
	row->threads = record->live.threads;
}

/* How long ago the signal was sent. */
static int64_t signal_age_ms(const struct process_record *exit)
{
	return (__u32)((__u32)(exit->exit_event.time_ns / NS_PER_MS) -
		       exit->exit_event.fatal_signal.time_ms);
}

/* Whether a process that called exit did so because of a signal that it had handled. */
static bool was_stopped(const struct process_record *exit)
{
	const struct fatal_signal *signal = &exit->exit_event.fatal_signal;
	int64_t limit_ms = PROMPT_EXIT_MS;

	/* A server's processes use the other signals to wake each other, or their master. */
	if (!signal_asks_to_stop(signal->signal) && signal->sender_image == exit->image &&
	    signal->sender_pid != exit->ppid)
		return false;
	if (signal_asks_to_stop(signal->signal))
		limit_ms = (signal->flags & SIGNAL_SENT) &&
					   (signal->signal == SIGTERM || signal->signal == SIGINT)
				   ? SLOW_STOP_MS
				   : QUICK_STOP_MS;
	return (signal->flags & SIGNAL_SURVIVED) && signal_age_ms(exit) <= limit_ms;
}

/* A core dump can take minutes, so a fatal signal's time counts and not the exit's. */
void decode_last_moment(const struct process_record *exit, struct words_cell *words)
{
	const struct fatal_signal *fatal = &exit->exit_event.fatal_signal;
	int status = exit->exit_event.exit_status.wait_status;

	words->time_ms = (__u32)(exit->exit_event.time_ns / NS_PER_MS);
	if (!WIFSIGNALED(status) ||
	    (WTERMSIG(status) != fatal->signal && !(fatal->flags & SIGNAL_DUMPED)))
		return;
	words->crashed = fatal->culprit_tid;
	if (WCOREDUMP(status) || (fatal->flags & SIGNAL_DUMPED))
		words->time_ms = fatal->time_ms;
}

static void decode_sender(struct decoder *decoder, const struct fatal_signal *signal,
			  struct row *row)
{
	if (!signal->sender_pid)
		return;
	row->killer_pid = signal->sender_pid;
	row->relayed = (signal->flags & SIGNAL_RELAYED) != 0;
	row->killer_comm = copy_comm(decoder->killer_comm, signal->sender_comm);
}

static void decode_fatal_signal(struct decoder *decoder, const struct process_record *record,
				const char *text, struct row *row)
{
	const struct fatal_signal *fatal_signal = &record->exit_event.fatal_signal;
	const char *site = text + record->exe_bytes + record->cgroup_bytes;

	if (fatal_signal->flags & SIGNAL_FAULT)
		row->cause = CAUSE_FAULT;
	if (fatal_signal->flags & SIGNAL_SENT) {
		row->cause = CAUSE_SIGNAL;
		decode_sender(decoder, fatal_signal, row);
	}
	if (fatal_signal->flags & SIGNAL_HAS_ADDR) {
		snprintf(decoder->fault_addr, sizeof(decoder->fault_addr), "0x%llx",
			 fatal_signal->fault_addr);
		row->fault_addr = decoder->fault_addr;
		row->stack_overflow = (fatal_signal->flags & SIGNAL_OVERFLOW) != 0;
	}
	if ((fatal_signal->flags & SIGNAL_AT_MEMORY_LIMIT) && row->cause == CAUSE_OOM) {
		row->memory_max = (int64_t)fatal_signal->limit_pages * decoder->page_kb;
		row->name = text_join_path(decoder->full_cgroup, site, record->site_bytes, "");
	} else if (!(fatal_signal->flags & SIGNAL_AT_MEMORY_LIMIT) && record->site_bytes) {
		snprintf(decoder->fault_site, sizeof(decoder->fault_site), "%.*s+0x%llx",
			 record->site_bytes, site, record->exit_event.site_offset);
		row->fault_site = decoder->fault_site;
	}
}

void decode_exit(struct decoder *decoder, const struct process_record *record, const char *text,
		 const struct final_stats *stats, struct process *process)
{
	const struct fatal_signal *fatal = &record->exit_event.fatal_signal;
	bool partial = stats->kind == RECORD_NO_FINAL_STATS;
	struct exit_status exit_status =
		partial ? record->exit_event.exit_status : stats->exit_status;
	int status = exit_status.wait_status;
	struct row *row = &process->row;

	decode_common(decoder, record, text, &stats->usage, process);
	if (partial)
		process->cputime = (struct cputime){
			.runtime_ns = (int64_t)record->exit_event.runtime_so_far_ns, .partial = true
		};
	else
		decode_counters(decoder, &stats->usage, row);
	if (record->args_bytes) {
		process->args = text + text_bytes(record) - record->args_bytes;
		process->args_bytes = record->args_bytes;
	}
	process->parent_image = record->exit_event.parent_image;
	process->killer_image = fatal->sender_image;
	if (record->flags & RECORD_HAS_SOCKET_USE)
		row->socket = record->exit_event.socket_use;
	row->derived.global_pid = (int32_t)record->id.tgid;
	row->kind = ROW_EXIT;
	row->time_us = unix_us(decoder, (int64_t)record->exit_event.time_ns);
	if ((fatal->flags & SIGNAL_DUMPED) && fatal->signal && !WCOREDUMP(status))
		status = (int)fatal->signal;
	if (WIFEXITED(status)) {
		row->cause = CAUSE_EXIT;
		row->exit_code = WEXITSTATUS(status);
		if (exit_status.handler_exited) {
			decode_fatal_signal(decoder, record, text, row);
			row->cause = CAUSE_FAULT;
		} else if (was_stopped(record)) {
			row->handled_signal = fatal->signal;
			decode_sender(decoder, fatal, row);
		}
		return;
	}
	row->signal = WTERMSIG(status);
	if (!partial || !(fatal->flags & SIGNAL_DUMPED)) /* else the core is still being written */
		row->core = WCOREDUMP(status) != 0;
	/* The OOM killer also marks tasks that were dying anyway: a known sender overrides it. */
	row->cause = row->signal == SIGKILL && exit_status.oom_victim ? CAUSE_OOM : CAUSE_SIGNAL;
	if (fatal->signal == row->signal)
		decode_fatal_signal(decoder, record, text, row);
}
