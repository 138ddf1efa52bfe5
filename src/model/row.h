/* SPDX-License-Identifier: MIT */
/* One line of a recording: what collecting produces and every analysis consumes. */
#pragma once

#include "procfs/rollup.h"
#include "record.h"

#define COMM_LENGTH 15 /* the kernel cuts a longer name to this */
#define KTHREADD_PID 2
#define MIN_FILE_LIMIT 8

/* A smaller process's page tables are walked within a fraction of a millisecond. */
#define LARGE_PROCESS_KB (16 << 10)

/* The Event column. row_kinds.h says more of each. */
enum row_kind {
#define ROW_KIND(kind, ...) kind,
#include "model/row_kinds.def"
	ROW_KINDS
};

enum cause {
	CAUSE_EXIT,
	CAUSE_FAULT,
	CAUSE_OOM,
	CAUSE_SIGNAL,
	CAUSE_OOPS,
	CAUSE_COUNT,
};

/* The Stack_Reason column */
enum why_taken {
	TAKEN_HOT,
	TAKEN_AT_MUTEX,
	TAKEN_BLOCKED,
	TAKEN_AT_TIMEOUT,
	TAKEN_KILLED,
	TAKEN_FOR_LEAK,
};

/* What came of tracing a leak. Only the first two name any code. */
enum trace_result {
	TRACE_KEPT,	   /* blocks from this stack were not freed */
	TRACE_TOUCHED,	   /* pages that stayed were first touched here */
	TRACE_NONE,	   /* nothing stayed, and the process did not grow */
	TRACE_TURNOVER,	   /* blocks stayed, but others like them were freed */
	TRACE_UNEXPLAINED, /* the process grew, and neither blocks nor pages tell where */
	TRACE_JAVA_HEAP,
	TRACE_GO_HEAP,
	TRACE_V8_HEAP,
	TRACE_TOO_SHORT,
	TRACE_FAILED,
	TRACE_RESULTS,
};

/* Why a run ended. */
enum end_reason {
	END_NUM_SAMPLES,
	END_INTERRUPT,
	END_COMMAND,
	END_TIMEOUT,
	END_CUT, /* the run went on, but export has cut it here */
};

/* The type of a member of struct row, for each enum column_type. */
#define CELL_TEXT const char *
#define CELL_INTEGER int64_t
#define CELL_TICKS int64_t
#define CELL_SECONDS int64_t
#define CELL_SIGNAL int64_t
#define CELL_CHOICE int64_t
#define CELL_MEASURED int64_t

/*
 * One member for each line of columns.def. An empty cell is UNKNOWN or NULL. Texts are raw bytes,
 * and are borrowed: they last only until the next row.
 */
struct row {
#define COLUMN(type, unit, name, member, choices, help) CELL_##type member;
#define ROLLUP(name, member, help)
#include "model/columns.def"
	struct rollup memory;

	/*
	 * Not columns. The collector sets global_pid, unchanged and spared; the feed sets the rest.
	 */
	struct {
		int32_t global_pid;   /* of an exit, as the kernel's log numbers it; or 0 */
		bool unchanged;	      /* a live row that is known to equal the previous one */
		bool spared;	      /* its page tables were not walked, to avoid stalling it */
		bool all_words_heard; /* the run has --stderr, so no Stderr means no last words */
		int64_t boot;	      /* how many reboots came before it */
		const char *service;
		const char *host;    /* as its run's marks have it; or NULL */
		bool copied_signal;  /* it raised the signal that its child had died of */
		struct chain *chain; /* see pipeline/chains.h; or NULL */
		bool before_range;   /* before --since: only a baseline for counters */
	} derived;
};

/* Identifies one process, even if its PID is reused. */
struct process_key {
	int64_t pid;
	int64_t start_us;
};

struct process_key row_key(const struct row *row);

struct thread_key {
	int64_t tid;
	int64_t start_us; /* of its process */
};

/* Of a thread row or a stack row. */
struct thread_key row_thread_key(const struct row *row);

/* Returns 0, or a negative errno that stops the flow of rows. */
typedef int row_fn(void *context, const struct row *row);

/* Each list of names ends in NULL. */
extern const char *const row_kind_names[];
extern const char *const cause_names[];
extern const char *const socket_names[]; /* for enum socket_use */
extern const char *const end_reason_names[];
extern const char *const why_taken_names[];
extern const char *const trace_result_names[];

/* Empties every cell. */
void row_clear(struct row *row);

/* Copies the cells that belong to the sample, and not to the process. */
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
	return row->kind == ROW_LIVE || row->kind == ROW_EXIT;
}

/* The process that a row is about. A row about one thread has it in TGID. */
static inline int64_t row_process_id(const struct row *row)
{
	return known(row->tgid) ? row->tgid : row->pid;
}

/* Program, or Comm if the recording has no Program. */
static inline const char *row_program(const struct row *row)
{
	return row->program ? row->program : row->comm;
}

static inline bool row_is_orphan(const struct row *row)
{
	return known(row->first_ppid) && row->first_ppid != row->ppid;
}

/* The signal that killed the process, or that it handled before it exited; or UNKNOWN. */
static inline int64_t row_ending_signal(const struct row *row)
{
	return known(row->signal) ? row->signal : row->handled_signal;
}

/* The recorder's own child, which asks to be the OOM killer's first choice. */
bool row_is_stack_helper(const struct row *row);

/* An OOM kill by the kernel, or by a daemon such as systemd-oomd. */
bool row_is_oom_kill(const struct row *row);

/* Whether the row shows a fault, an oops, an OOM kill, or a signal such as SIGABRT. */
bool row_looks_like_crash(const struct row *row);

/* A wrapper that only repeats its child's fatal signal has not crashed. */
static inline bool row_is_crash(const struct row *row)
{
	return !row->derived.copied_signal && row_looks_like_crash(row);
}

/*
 * Whether the process ended by a signal, a fault, or an exit code other than 0. A handled signal
 * counts too, except in a forked worker: that is how a server retires one.
 */
static inline bool row_ended_badly(const struct row *row)
{
	return known(row->signal) || row->exit_code > 0 || row->cause == CAUSE_FAULT ||
	       (known(row->handled_signal) && row->execs != 0);
}

/* A kernel thread has no memory, so nothing is missing when its memory cells are empty. */
bool row_is_kernel_thread(const struct row *row);

/* A process that is blocked in exit has released its memory. Its exit row tells what it had. */
static inline bool row_is_stuck_in_exit(const struct row *row)
{
	return known(row->blocked_tid) && !known(row->vss_kb) && !row_is_kernel_thread(row);
}

/* Whether it has as many files open as it may. A sandbox sets a tiny limit on purpose. */
static inline bool row_is_at_file_limit(const struct row *row)
{
	return row->max_open_files >= MIN_FILE_LIMIT && row->open_files >= row->max_open_files;
}

/* "SIGSEGV", "SIGRTMIN+3". */
const char *signal_name(int64_t signal);
int64_t signal_number(const char *name);
