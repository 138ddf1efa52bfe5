/* SPDX-License-Identifier: MIT */
/* The thread rows and stack rows of a sample, and the choice of processes to look at. */
#pragma once

#include "collect/threads/heat.h"
#include "collect/threads/watcher.h"

/* The caller sets the watchers, `kept`, `sample`, `emit` and `context`. The rest begins as zeroes.
 */
struct thread_rows {
	struct watcher *watcher;   /* the back end's; or NULL */
	struct watcher *tracer;	   /* the same, for leaks */
	struct process_key leaker; /* to be traced when its next row comes; or zeroes */
	bool is_tracing;
	struct kept_files *kept;
	struct heat heat;
	struct sorted blocked; /* the waits in the kernel that were looked at */
	struct row sample;     /* for stack rows: the cells of row_copy_sample_cells() */
	row_fn *emit;
	void *context;
};

/* After a process's own row: its busy threads or, if it has died, its threads' stacks. */
int thread_rows_add(struct thread_rows *rows, const struct process *process);

/* For --timeout: asks for a look at a process that has just had its live row. */
void thread_rows_time_out(struct thread_rows *rows, const struct process *process);

/* Gives the stacks of the looks that have ended. With `hurry`, waits briefly for the others. */
int thread_rows_end_sample(struct thread_rows *rows, bool hurry);

/* Gives the rows of a trace that has ended. In the `last` sample, one that is under way ends now.
 */
int thread_rows_take_trace(struct thread_rows *rows, bool last);

void thread_rows_free(struct thread_rows *rows);
