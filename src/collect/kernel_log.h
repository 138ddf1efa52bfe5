/* SPDX-License-Identifier: MIT */
/* The kernel's reports of its own errors during a run, as rows. */
#pragma once

#include "collect/collector.h"

struct kernel_log;

/* That takes CAP_SYSLOG. Without it, there are still the taint mask and the kernel's counts. */
struct kernel_log *kernel_log_open(int64_t boot_unix_ns);

/* What came before is passed over. From then on a report makes a sample due. */
int kernel_log_start(struct kernel_log *log, const struct collector *collector);

/* These three take NULL too. When either descriptor is readable, call kernel_log_read(). */
void kernel_log_close(struct kernel_log *log);
int kernel_log_fd(const struct kernel_log *log);
int kernel_log_timer_fd(const struct kernel_log *log);

/* The words of Measured for what it can see. */
uint64_t kernel_log_measured(const struct kernel_log *log);

/* Returns whether a sample should be taken now. */
bool kernel_log_read(struct kernel_log *log);

/* Gives a copy of `blank` for each report so far. With `last`, also for one that is unfinished. */
int kernel_log_give_rows(struct kernel_log *log, const struct row *blank, bool last, row_fn *take,
			 void *context);

/* The cells of a row without a Sample. */
void kernel_log_fill_mark(const struct kernel_log *log, struct row *row);

/* Of an exit whose Cause is `signal` as far as the back end knows. UNKNOWN if that is in doubt. */
int64_t kernel_log_cause(struct kernel_log *log, const struct row *row);
