/* SPDX-License-Identifier: MIT */
/* For the /proc back end: I/O, waiting, context switches and open files, where /proc has them. */
#pragma once

#include "model/measured.h"
#include "model/row.h"
#include "procfs/stat.h"

/* The bits of Measured that /proc supports. `own_pids`: its PIDs are this namespace's. */
uint64_t proc_activity_provides(bool own_pids);

/* The process's CPU clock, which counts its dead threads too; or UNKNOWN. */
int64_t proc_cpu_clock_ns(int64_t pid);

/* Under guard_run(). Reads /proc/PID/task/TID/NAME into `text`, which is empty if that fails. */
void proc_read_thread_file(int64_t pid, int64_t tid, const char *name, char *text, size_t size);

/* Under guard_run(). `tid` is a live thread, and `status` is from /proc/TID/status. */
void proc_activity_fill_row(uint64_t provides, pid_t tid, const struct process_status *status,
			    struct row *row);
