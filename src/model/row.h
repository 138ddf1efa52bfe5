/* SPDX-License-Identifier: MIT */
/* One line of a recording: what collecting produces and every analysis consumes. */
#pragma once

#include "procfs/rollup.h"

#define COMM_LENGTH 15 /* the kernel cuts a longer name to this */
#define KTHREADD_PID 2

/* The first two describe a process. The marks after them describe the run. */
enum event {
	EVENT_LIVE,
	EVENT_EXIT,
	EVENT_START,
	EVENT_END,
	EVENT_PART,    /* the first row after a rotation */
	EVENT_CLOCK,   /* the machine's clock has just been set */
	EVENT_MACHINE, /* the first row of each sample */
	EVENT_KERNEL,  /* the kernel has logged an error of its own */
	EVENT_TIMEOUT, /* the sample that follows is the last before --timeout ends the command */

	/* Only in a file, under --rows. Its reader passes on neither. */
	EVENT_SPARSE, /* in place of start, so that no earlier release takes the run for whole */
	EVENT_GONE,   /* a process has no row in this sample, though it was not seen to exit */
};

enum cause {
	CAUSE_EXIT,
	CAUSE_FAULT,
	CAUSE_OOM,
	CAUSE_SIGNAL,
	CAUSE_OOPS,
	CAUSE_COUNT,
};

/* Why a run ended. */
enum end_reason {
	END_NUM_SAMPLES,
	END_INTERRUPT,
	END_COMMAND,
	END_TIMEOUT,
};

/*
 * The default format has no Stack, so there an exit row is written at once, and the other sinks
 * get it later, with its stack.
 */
enum audience {
	FOR_ALL,
	FOR_FILE,
	FOR_OTHER_SINKS,
};

/* The cells of a machine row. Sizes are kB, and the others count from boot. */
struct machine_cells {
	int64_t busy_ns;
	int64_t iowait_ns;
	int64_t steal_ns;
	int64_t forks;
	int64_t mem_total;
	int64_t mem_available;
	int64_t swap_used;
	int64_t slab_unreclaimable;
	int64_t pressure_cpu_us;
	int64_t pressure_memory_us;
	int64_t pressure_io_us;
};

/*
 * An empty cell is UNKNOWN or NULL. Texts are raw bytes, and are borrowed: they last only until
 * the next row. columns.c says what each cell means.
 */
/* A smaller process's page tables are walked within a fraction of a millisecond. */
#define LARGE_PROCESS_KB (16 << 10)

struct row {
	int64_t total_ticks;
	int64_t cpus;
	int64_t pid;
	const char *comm;
	struct rollup memory;
	int64_t process_time_us;
	const char *timestamp;

	int64_t event;
	int64_t sample;
	int64_t time_us;
	int64_t start_us;
	int64_t ppid;
	const char *parent_comm;
	int64_t uid;
	const char *state;
	int64_t threads;
	int64_t runtime_ns;
	int64_t user_ns;
	int64_t system_ns;
	int64_t vss_kb;
	int64_t peak_rss_kb;
	int64_t minor_faults;
	int64_t major_faults;
	int64_t exit_code;
	int64_t signal;
	int64_t core;
	int64_t cause;
	int64_t killer_pid;
	const char *killer_comm;
	const char *fault_addr;
	const char *fault_site;
	const char *exe;
	const char *cgroup;
	const char *cmdline;
	int64_t age_us;
	int64_t lost;
	const char *kernel;
	const char *boot_id;
	int64_t measured; /* the bits of measured.h */
	int64_t memory_owner;
	int64_t end_reason;
	int64_t row_count;
	int64_t skipped_hooks;
	const char *program;
	int64_t execs;
	const char *parent_program;
	int64_t first_ppid;

	const char *stack;
	const char *build_ids;
	const char *last_words;

	int64_t read_bytes;
	int64_t write_bytes;
	int64_t wait_ns;
	int64_t voluntary_switches;
	int64_t involuntary_switches;
	int64_t open_files;
	int64_t zombies;
	struct machine_cells machine;

	const char *kernel_stack;
	int64_t blocked_tid;
	int64_t blocked_us;
	int64_t taint;
	const char *message;
	int64_t tgid;
	int64_t kernel_reports;
	int64_t log_lost;
	int64_t last_mark_us;
	int64_t last_crash_us;
	int64_t all_rows;
	int64_t stale;
	int64_t csv_bytes;
	int64_t csv_crc;
	int64_t earlier_peak_kb;
	const char *earlier_program;

	/* No column holds these. The feed works out all but the first four. */
	struct {
		enum audience audience;
		int32_t global_pid; /* of an exit, as the kernel's log numbers it; or 0 */
		bool unchanged; /* a live row that is known to say just what the one before did */
		bool spared;	/* its memory was not walked, since that could have done harm */
		int64_t boot;	/* how many reboots came before it */
		const char *service;
		bool copied_signal;  /* it raised the signal that its child had died of */
		struct chain *chain; /* see analysis/chains.h; or NULL */
		bool before_stretch; /* it only gives the figures to count from */
	} derived;
};

/* Names one process, whatever PIDs are reused. */
struct process_key {
	int64_t pid;
	int64_t start_us;
};

struct process_key row_key(const struct row *row);

/* Returns 0, or a negative errno that stops the flow of rows. */
typedef int row_fn(void *context, const struct row *row);

/* Each ends in NULL. */
extern const char *const event_names[];
extern const char *const cause_names[];
extern const char *const end_reason_names[];

/* Empties every cell. */
void row_clear(struct row *row);

/* The cells that are the sample's, and not the process's. */
static inline void row_copy_sample_cells(struct row *to, const struct row *from)
{
	to->total_ticks = from->total_ticks;
	to->cpus = from->cpus;
	to->timestamp = from->timestamp;
	to->sample = from->sample;
	to->time_us = from->time_us;
	to->lost = from->lost;
}

static inline bool row_is_process(const struct row *row)
{
	return row->event == EVENT_LIVE || row->event == EVENT_EXIT;
}

/* Whether it has a Sample, as marks do not. */
static inline bool row_is_of_sample(const struct row *row)
{
	return row_is_process(row) || row->event == EVENT_MACHINE || row->event == EVENT_KERNEL ||
	       row->event == EVENT_GONE;
}

/* A recording without Program knows its programs by Comm. */
static inline const char *row_program(const struct row *row)
{
	return row->program ? row->program : row->comm;
}

/* By the kernel, or by a daemon that does the same job earlier. */
bool row_is_oom_kill(const struct row *row);
bool row_is_crash(const struct row *row);

/* By a signal, a fault, or an exit code other than 0. */
static inline bool row_ended_badly(const struct row *row)
{
	return known(row->signal) || row->exit_code > 0 || row->cause == CAUSE_FAULT;
}

/* Such a thread has no memory, so nothing is missing when those cells are empty. */
bool row_is_kernel_thread(const struct row *row);

/* Nor has a process that is blocked on its way out. Its exit row tells what it had. */
static inline bool row_is_stuck_in_exit(const struct row *row)
{
	return known(row->blocked_tid) && !known(row->vss_kb) && !row_is_kernel_thread(row);
}

/* "SIGSEGV", "SIGRTMIN+3". */
const char *signal_name(int64_t signal);
int64_t signal_number(const char *name);
