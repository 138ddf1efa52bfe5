/* SPDX-License-Identifier: MIT */
/* The limits that were reached: by whom, when and at what cost, and the deaths that they explain.
 */
#pragma once

#include "findings/crashes/exit_reason.h"
#include "findings/identity.h"
#include "model/time_range.h"

#define MAX_LIMITS 256
#define KEPT_SPANS 16
#define KEPT_VICTIMS 16

enum limit_kind {
	LIMIT_MEMORY,
	LIMIT_DISK_FULL,
	LIMIT_INODES,
	LIMIT_PIDS,
	LIMIT_FILES,
	LIMIT_CPU_QUOTA,
	LIMIT_IO_BYTES,
	LIMIT_IO_OPERATIONS,
	LIMIT_KINDS,
};

extern const char *const limit_kind_names[LIMIT_KINDS];

/* Each is UNKNOWN if the kind of limit has no such cost, or if it was not measured. */
struct limit_cost {
	int64_t lost_us; /* throttled, or stalled */
	int64_t refused_forks;
	int64_t kills;
	int64_t reread_kb;
};

#define NO_COST ((struct limit_cost){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN })

/* One sample, or one death, at a limit. The texts are borrowed. */
struct limit_hit {
	enum limit_kind kind;
	const char *name;   /* the cgroup or the mount point; or NULL */
	const char *device; /* of an I/O limit; or NULL */
	int64_t size;	    /* in kB, a count, or per second: us of CPU, bytes or operations */
	bool is_of_writes;  /* an I/O limit's direction */
	bool is_soft;	    /* memory.high, which slows and never kills */

	struct identity who; /* was held back; `comm` is NULL if that is not known */
	int64_t weight;	     /* of the evidence for `who` */
	int64_t pid;	     /* or UNKNOWN */
	const char *writer;  /* who filled a file system; or NULL */
	bool wanted;

	int64_t since_us; /* the sample before, if it was held all the time since; or `time_us` */
	int64_t time_us;
	int64_t gap_us; /* from the sample before */
	struct limit_cost cost;
	int64_t machine_free_kb; /* or UNKNOWN */
};

struct limit {
	UT_hash_handle hh;
	struct limit_hit last; /* with texts of its own; its `who` is the one with most evidence */
	bool is_finding;       /* it has cost enough at one time */
	bool is_in_exit_rows;  /* of its kills, which then have Memory_Max */
	int64_t sample;	       /* of `last` */
	int64_t first_us;
	int64_t held_us;
	struct limit_cost cost;

	int64_t span_count;
	struct span spans[KEPT_SPANS]; /* a ring of the latest */
	size_t victim_count;
	uint32_t victims[KEPT_VICTIMS]; /* a ring of the names of its programs that ended badly */
	char key[];
};

/* All zeroes is empty. */
struct limits {
	struct limit *all;
	int64_t sample;	 /* counts them */
	int64_t dropped; /* the oldest, beyond MAX_LIMITS */
	struct buffer key;
};

struct limit *limits_add(struct limits *limits, const struct limit_hit *hit);
void limit_add_victim(struct limit *limit, const struct identity *victim);

/* Before each sample. Forgets those that have ended without costing enough. */
void limits_begin_sample(struct limits *limits, int64_t previous_us);

/* Once, at the end: leaves the findings, the worst first. */
void limits_finish(struct limits *limits);
void limits_free(struct limits *limits);

static inline bool limit_is_of_file_system(enum limit_kind kind)
{
	return kind == LIMIT_DISK_FULL || kind == LIMIT_INODES;
}

/* From when it was first reached to when it last was. */
struct span limit_span(const struct limit *limit);

/* Whether the limit was reached up to `slack_us` before that time, or was still reached then. */
bool limit_is_recent(const struct limit *limit, int64_t now_us, int64_t slack_us);

struct death {
	const struct identity *identity;
	const struct exit_reason *reason;
	const char *last_words; /* or NULL */
	int64_t time_us;
};

/* The limit that was reached at the time of a death, and can be tied to it; or NULL. */
const struct limit *limits_behind(const struct limits *limits, const struct death *death);
