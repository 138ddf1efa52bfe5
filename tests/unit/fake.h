/* SPDX-License-Identifier: MIT */
/* A source whose rows a test writes by hand: one run, with a sample each second. */
#pragma once

#include <stdio.h>

#include "commands/report/report.h"

#define FAKE_START_US (INT64_C(1767225600) * US_PER_S) /* 2026-01-01 00:00:00 UTC */
#define FAKE_MEASURED                                                                        \
	(HAS_LIVE | HAS_EXITS | HAS_CAUSES | HAS_TIMES | HAS_CPU | HAS_CPU_SPLIT | HAS_RSS | \
	 HAS_PEAKS | HAS_PSS | HAS_SHARING)

#define FAKE_ACTIVITY (HAS_IO | HAS_WAIT | HAS_SWITCHES | HAS_FILES | HAS_ZOMBIES | HAS_MACHINE)

/* All that any rule needs. Each sample must then have its machine row. */
#define FAKE_SUITE                                                                                \
	(FAKE_MEASURED | FAKE_ACTIVITY | HAS_HANGS | HAS_DEADLOCKS | HAS_TAINT | HAS_KERNEL_LOG | \
	 HAS_RESOURCES | HAS_CGROUPS | WITH_COMMAND | ONLY_COMMAND)

/*
 * Processes below this PID are older than the run. The others are born just before their
 * first row.
 */
#define FAKE_FIRST_PID 100
#define FAKE_MAX_FILES 1000000

/* For fake_exit(), in place of an exit code. */
#define KILLED_BY(signal) (-(signal))

struct fake {
	struct source source;
	struct row *rows;
	size_t count;
	size_t at;
	int64_t sample;
	int64_t extra_sample; /* the number of one that is an extra sample; or 0 */
	int64_t process_rows;
	int64_t kernel_rows;
	int64_t resource_rows;
	int64_t deadlock_rows;
	int64_t pss_reads;
	const char *boot_id;
	int64_t earlier_samples; /* of the runs before this one */
	int64_t *births;	 /* by PID */
	char **texts;
	size_t text_count;
};

/* With the start row, and the first sample begun. */
struct fake *fake_new(uint64_t measured);
void fake_free(struct fake *fake);

/*
 * Each returns its row, for the test to change before it adds the next. CPU time is since birth,
 * and a quarter of it is system time. All memory is private, and the parent is "init".
 */
struct row *fake_live(struct fake *fake, int64_t pid, const char *comm, int64_t cpu_ms, int64_t mb);
struct row *fake_exit(struct fake *fake, int64_t pid, const char *comm, int64_t cpu_ms, int64_t mb,
		      int status);
struct row *fake_mark(struct fake *fake, enum row_kind event);
/* Idle, with 1 GB of memory and no pressure cells. */
struct row *fake_machine(struct fake *fake);
/* With no cells but its name. */
struct row *fake_resource(struct fake *fake, enum row_kind kind, const char *name);
struct row *fake_kernel(struct fake *fake, const char *message, int64_t pid, const char *comm);
/* The stack row of a main thread that waits for its own mutex. */
struct row *fake_deadlock(struct fake *fake, int64_t pid, const char *comm);
void fake_next_sample(struct fake *fake);

/* Begins another run, for files_add(). The first `ends` with its end row, or is cut off. */
void fake_restart(struct fake *fake, bool ends, const char *new_boot_id);

/* A text that lasts as long as the fake. */
const char *fake_text(struct fake *fake, const char *format, ...) PRINTF_LIKE(2);

/* From its first sample again. */
struct source *fake_source(struct fake *fake);

/* `filter` may be NULL. */
struct report *fake_report(struct fake *fake, const struct filter *filter);
struct report *fake_report_for_rules(struct fake *fake);

/* The program must be there. */
const struct group *group_in(const struct report *report, const char *name);
