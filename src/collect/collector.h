/* SPDX-License-Identifier: MIT */
/* Turns what a back end sees into the finished rows of one sample after another. */
#pragma once

#include "collect/config.h"
#include "collect/memory/memory.h"
#include "collect/schedule.h"

struct collector;

/* Exits are watched from here on. Gives up the capabilities that sampling does not need. */
int collector_open(struct collector **collector, const struct collector_config *config,
		   int64_t boot_unix_ns);
void collector_close(struct collector *collector);

/* What the rows will hold, as the bits of Measured. */
uint64_t collector_measured(const struct collector *collector);

/* After the last sample: the CLOCK_BOOTTIME up to which every exit has a row, or is lost. */
int64_t collector_ended_ns(const struct collector *collector);

/* The CLOCK_BOOTTIME since which exits are watched. A command's life counts from then too. */
int64_t collector_began_ns(const struct collector *collector);

/* For --timeout: in the next sample, every sleeping process gets a Kernel_Stack, and stack rows. */
void collector_time_out(struct collector *collector);

/* Whether collector_trace_leak() may be called now: one leak is traced at a time. */
bool collector_can_trace_leak(const struct collector *collector);

/* Begins with the process's next row. The answer comes as stack rows of a later sample. */
void collector_trace_leak(struct collector *collector, struct process_key key);

enum sample_rows {
	CHANGED_ROWS, /* unchanged ones may be left out, as model/source.h describes */
	ALL_ROWS,
	ALL_ROWS_AT_END, /* the run's last sample */
};

/* Emits the live rows, then the exits since the sample before. */
int collector_sample(struct collector *collector, const struct stamp *stamp, enum sample_rows rows,
		     row_fn *emit, void *context);

/* As source_repeat(), and as `left_out` in struct sample. */
void collector_repeat(struct collector *collector, int64_t pid);
int64_t collector_left_out(const struct collector *collector);

/* After collector_sample(). `blank` has the sample's cells. */
int collector_give_cgroup_rows(struct collector *collector, const struct row *blank, row_fn *emit,
			       void *context);

/* Reads the PSS of a process that was live in the latest sample; or UNKNOWN. */
int64_t collector_read_pss(struct collector *collector, const struct process_key *key);

/* Whether a snapshot may be taken now of a process that was live in the latest sample. */
struct snapshot_permit collector_permit_snapshot(struct collector *collector,
						 const struct process_key *key);

/* Processes in the latest sample whose memory could not be read. */
int64_t collector_unreadable(const struct collector *collector);

/* UNKNOWN if exits are not watched. */
int64_t collector_lost(const struct collector *collector);
int64_t collector_skipped_hooks(const struct collector *collector);
void collector_explain_losses(const struct collector *collector);

/* See watcher_missed_checks(). UNKNOWN if deadlocks are not looked for. */
int64_t collector_missed_checks(const struct collector *collector, bool at_end);

/* Readable when so many exits wait that a sample should be taken now; or -1. */
int collector_backlog_fd(const struct collector *collector);

/* When another process last sent the command that signal; 0 if never, or if that cannot be seen. */
int64_t collector_command_signalled_ns(const struct collector *collector, int signal);

/* The PID of a thread that has just exited, or UNKNOWN. Both IDs are the initial namespace's. */
int64_t collector_process_of_dead_thread(const struct collector *collector, int64_t tid);

/* The CPU time of the helper process that names stacks. */
int64_t collector_helper_cpu_ns(const struct collector *collector);

/* An estimate of the kernel memory in BPF maps, buffers and open files. */
int64_t collector_kernel_bytes(const struct collector *collector);
