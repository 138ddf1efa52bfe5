/* SPDX-License-Identifier: MIT */
/* Reading smaps_rollup: nearly all that a sample costs. */
#pragma once

#include "collect/backend.h"

/* Identifies the address space to read. */
struct address_space {
	int64_t pid;
	pid_t tid;	/* a thread that has the memory */
	uint64_t mm_id; /* 0 if the back end cannot tell one from the next */
};

/* One process's file, kept open between samples where that is safe. */
struct rollup_file {
	int fd; /* or -1 */
	pid_t tid;
	uint64_t mm_id;
};

/* How many files may stay open: these, and those of cgroups. */
struct file_budget {
	int64_t open;
	int64_t limit;
};

/* Raises the descriptor limit as far as it goes. */
void file_budget_init(struct file_budget *budget);

/*
 * Under guard_run(). -ESRCH if the process has gone, -ETIMEDOUT if it is stuck, and another error
 * if it may not be read.
 */
int rollup_file_read(struct rollup_file *file, struct file_budget *budget,
		     const struct address_space *space, struct rollup *rollup);
void rollup_file_close(struct rollup_file *file, struct file_budget *budget);
