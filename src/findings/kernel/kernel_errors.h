/* SPDX-License-Identifier: MIT */
/* The kernel's reports, counted by message and Comm, and the taint that the kernel gains. */
#pragma once

#include "findings/identity.h"
#include "model/kernel_report.h"
#include "pipeline/chains.h"

#define MAX_KERNEL_ERRORS 1024

struct kernel_error {
	char *message; /* NULL for a taint that no report explains */
	enum report_kind kind;
	uint64_t taint; /* without a message, the unexplained bits */
	int64_t count;

	/* Of the latest report. The identity's Comm is the thread's, and empty if none is named. */
	struct identity identity;
	int64_t tid;
	int64_t pid;
	int64_t time_us;

	UT_hash_handle hh;
	char key[];
};

/* All zeroes is empty. */
struct kernel_errors {
	struct kernel_error *all; /* linked by hh.next; at the end by kind, then by arrival */
	int64_t dropped;	  /* reports beyond MAX_KERNEL_ERRORS different ones */
	int64_t reports[REPORT_KINDS + 1];

	bool has_taint; /* in this run */
	uint64_t taint;
	uint64_t gained_taint;
	int64_t tainted_us;
	struct buffer key;
};

void kernel_errors_begin_run(struct kernel_errors *errors);

/* Takes every row. */
void kernel_errors_add(struct kernel_errors *errors, const struct row *row);

/* Once, after the last row. */
void kernel_errors_finish(struct kernel_errors *errors);
void kernel_errors_free(struct kernel_errors *errors);

/* An OOM kill has a row, but the kernel is not at fault for it. */
static inline bool kernel_error_is_fault(const struct kernel_error *error)
{
	return error->kind != REPORT_OOM_KILL;
}
