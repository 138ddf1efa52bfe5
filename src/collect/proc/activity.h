/* SPDX-License-Identifier: MIT */
/* For the /proc back end: I/O, waiting, context switches and open files, where they are true. */
#pragma once

#include "model/measured.h"
#include "model/row.h"
#include "procfs/stat.h"

/* The words of Measured for what this /proc has. `own_pids`: it numbers as system calls do. */
uint64_t proc_activity_provides(bool own_pids);

/* The process's CPU clock, which counts its dead threads too; or UNKNOWN. */
int64_t proc_cpu_clock_ns(int64_t pid);

/* Under guard_run(). `tid` is a live thread, and `status` its file. */
void proc_activity_fill_row(uint64_t provides, pid_t tid, const struct process_status *status,
			    struct row *row);
