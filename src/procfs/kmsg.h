/* SPDX-License-Identifier: MIT */
/* The records of /dev/kmsg, and the kernel's reports of its own errors among them. */
#pragma once

#include <string.h>

#include "base/base.h"

#define KMSG_FUNCTION_BYTES 128
#define KMSG_COMM_BYTES 64

struct kmsg_record {
	int64_t priority; /* 0 to 7 from the kernel; higher if user space wrote it */
	int64_t sequence;
	const char *text;
};

/* Takes "PRIORITY,SEQUENCE,TIME,FLAGS;TEXT", and cuts it after the text's line. */
int kmsg_parse_record(char *bytes, struct kmsg_record *record);

/* In the order in which findings list them. */
enum report_kind {
	REPORT_OOPS,
	REPORT_BUG,
	REPORT_WARNING,
	REPORT_KASAN,
	REPORT_KCSAN,
	REPORT_KFENCE,
	REPORT_KMSAN,
	REPORT_UBSAN,
	REPORT_LOCKDEP,
	REPORT_RCU_STALL,
	REPORT_SOFT_LOCKUP,
	REPORT_HARD_LOCKUP,
	REPORT_WORKQUEUE_LOCKUP,
	REPORT_HUNG_TASK,
	REPORT_NETDEV_LEAK,
	REPORT_KMEMLEAK,
	REPORT_OOM_KILL,
	REPORT_KINDS,
};

/* The kernel's own counts, /sys/kernel/oops_count and warn_count. */
enum report_count {
	COUNT_OOPSES,
	COUNT_WARNINGS,
	REPORT_COUNTS,
	NOT_COUNTED = REPORT_COUNTS,
};

/* `comm` and `function` are empty where the log does not give them. */
struct kernel_report {
	enum report_kind kind;
	enum report_count counted_in;
	int64_t tid; /* in the initial PID namespace; or UNKNOWN */
	char comm[KMSG_COMM_BYTES];
	char function[KMSG_FUNCTION_BYTES];
};

/* Assembles a report from many records: a headline, then thread and frames. Start it zeroed. */
struct kmsg_parser {
	struct kernel_report report;
	bool open;	 /* `report` has begun, and later records may add to it */
	bool awaits_die; /* `report` is a BUG(), and the oops that follows is part of it */
	struct kmsg_patterns *patterns;
};

typedef void kernel_report_fn(void *context, const struct kernel_report *report);

/* Gives each report as soon as it has its thread and its function, or the log has moved on. */
void kmsg_parser_add(struct kmsg_parser *parser, const struct kmsg_record *record,
		     kernel_report_fn *take, void *context);

/* Gives the open report as it stands, if there is one. */
void kmsg_parser_flush(struct kmsg_parser *parser, kernel_report_fn *take, void *context);
void kmsg_parser_free(struct kmsg_parser *parser);

/* The length of a symbol without a compiler's suffix, such as ".isra.0", which varies by build. */
static inline size_t kernel_function_length(const char *symbol)
{
	return strcspn(symbol, ".+ \n");
}
