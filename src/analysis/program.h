/* SPDX-License-Identifier: MIT */
/* The totals of all processes with one name. */
#pragma once

#include "analysis/exit_reason.h"
#include "analysis/ledger.h"
#include "analysis/timeline.h"
#include "base/hash.h"

/* kB; UNKNOWN until measured. */
struct footprint {
	int64_t rss;
	int64_t pss;
	int64_t uss;
};

#define NO_FOOTPRINT ((struct footprint){ UNKNOWN, UNKNOWN, UNKNOWN })

/* The highest value of any one process. */
struct record_holder {
	int64_t kb;
	int64_t pid;
};

/* Crashes that ended alike. */
struct crash_group {
	struct exit_reason exit_reason;
	bool assorted; /* the last group takes all that found no other */
	int64_t count;
	int64_t pid; /* of the latest */
	int64_t time_us;
	int64_t peak_rss_kb;
};

struct program {
	UT_hash_handle hh;
	int64_t processes;
	int64_t exits;
	int64_t crashes;
	int64_t oom_kills;
	struct cpu_use cpu;
	struct footprint peak; /* of its processes together, in one sample */
	struct record_holder largest_rss;
	struct record_holder largest_pss;
	int64_t unseen_rss_kb; /* the highest of a process whose PSS was never read */
	struct crash_group *crash_groups;
	size_t crash_group_count;
	struct track track;

	/* The sample under way */
	bool in_sample;
	struct program *next_in_sample;
	struct footprint now;
	int64_t now_cpu_ns;

	char comm[];
};

struct program *program_new(const char *comm);
void program_free(struct program *program);

/* Everything but `processes`, and what needs the sample to have ended. */
void program_add(struct program *program, const struct row *row, const struct charge *charge);
void program_end_sample(struct program *program);
