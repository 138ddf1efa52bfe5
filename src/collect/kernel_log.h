/* SPDX-License-Identifier: MIT */
/* The kernel's reports of its own errors during a run, as rows. */
#pragma once

#include "collect/collector.h"

struct kernel_log;

/* /dev/kmsg takes CAP_SYSLOG. Without it, the taint mask and error counts are still read. */
struct kernel_log *kernel_log_open(int64_t boot_unix_ns);

/* Skips the messages that are in the log already. Each later report makes a sample due. */
int kernel_log_start(struct kernel_log *log, const struct collector *collector);

/* `log` may be NULL for these. When either descriptor is readable, call kernel_log_read(). */
void kernel_log_close(struct kernel_log *log);
int kernel_log_fd(const struct kernel_log *log);
int kernel_log_timer_fd(const struct kernel_log *log);

/* The bits of Measured for the log and the taint mask, where they can be read. */
uint64_t kernel_log_measured(const struct kernel_log *log);

/* Returns whether a sample should be taken now. */
bool kernel_log_read(struct kernel_log *log);

/* Gives a copy of `blank` for each report so far. With `last`, also for one that is unfinished. */
int kernel_log_give_rows(struct kernel_log *log, const struct row *blank, bool last, row_fn *take,
			 void *context);

/* Sets a mark's Taint and, in a part or end row, the counts of reports and lost messages. */
void kernel_log_fill_mark(const struct kernel_log *log, struct row *row);

/* Refines an exit's CAUSE_SIGNAL to CAUSE_OOPS or CAUSE_OOM by the log. UNKNOWN if in doubt. */
int64_t kernel_log_cause(struct kernel_log *log, const struct row *row);
