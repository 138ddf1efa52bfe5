/* SPDX-License-Identifier: MIT */
/* Follows each process from row to row, and turns its running totals into what it used between. */
#pragma once

#include "model/measures.h"

/* Processes that have stopped having rows, though no exit was seen, are remembered up to here. */
#define MAX_IDLE_PROCS 16384

/* So many users of the table can each keep a pointer for every process. */
#define PROC_DATA_SLOTS 6

/* What processes are grouped by. Each can change during a process's life. */
enum label {
	LABEL_COMM,
	LABEL_PROGRAM,
	LABEL_SERVICE,
	LABEL_USER,
	LABEL_CGROUP,
	LABELS,
};

#define LABEL_BIT(label) (1U << (label))

/* What one row adds. Nothing from before the recording is part of it. */
struct delta {
	/*
	 * A counter's growth since the process's row before. A gauge's level, which an exit row
	 * lacks. In another process's address space memory is 0, so that it counts once.
	 */
	int64_t amount[MEASURE_COUNT];
	int64_t peak[MEASURE_COUNT]; /* of a gauge, the highest that it is known to have been */
	int64_t since_us;	     /* the row before, the birth, or else this row's own time */
	bool first;		     /* the process's first row */
	unsigned int changed;	     /* a bit for each label that differs from the row before */
};

/* Receives a process's data once its rows have stopped. A process that comes back has none. */
typedef void proc_release_fn(void *context, void *data[PROC_DATA_SLOTS]);

/* Receives each process row. `data` is all NULL at first. */
typedef void proc_visit_fn(void *context, const struct row *row, const struct delta *delta,
			   void *data[PROC_DATA_SLOTS]);

struct proc_table;

struct proc_table *proc_table_new(proc_visit_fn *visit, proc_release_fn *release, void *context);
void proc_table_free(struct proc_table *table);

/* Forgets every process: the run is over. */
void proc_table_clear(struct proc_table *table);

/* Takes every row. */
void proc_table_add(struct proc_table *table, const struct row *row);

/* Whether a process came back after it had been forgotten, so that some of its use is missing. */
bool proc_table_overflowed(const struct proc_table *table);
