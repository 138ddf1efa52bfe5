/* SPDX-License-Identifier: MIT */
/* All that a recording shows, gathered in one pass. Its size follows programs, not rows. */
#pragma once

#include "analysis/coverage.h"
#include "analysis/loops.h"
#include "analysis/program.h"
#include "analysis/trend.h"
#include "csv/replay.h"
#include "model/filter.h"

struct leak {
	const char *comm;
	int64_t pid;
	struct growth growth;
};

/* One program in one sample, or all of them together. */
struct level {
	const struct program *program; /* NULL for the total, which comes last */
	int64_t time_us;
	int64_t since_us; /* the sample before; if that is UNKNOWN, so is the CPU use */
	double cpu_percent;
	struct footprint memory;
};

struct digest_config {
	struct filter filter;
	struct pid_list pids;
	bool timeline;
	void (*take_level)(void *context, const struct level *level); /* or NULL */
	void *context;
};

struct digest {
	struct provenance provenance; /* the caller's to fill in */
	struct coverage coverage;
	struct cpu_use cpu;
	int64_t crashes;
	int64_t peak_pss_kb; /* of all processes together */
	int64_t peak_pss_us;
	struct timeline timeline;
	struct track total;

	/* From digest_finish() on; the worst or the busiest first. */
	struct program **programs;
	size_t program_count;
	struct crash_loop *crash_loops;
	size_t crash_loop_count;
	struct leak *leaks;
	size_t leak_count;
	int64_t findings_dropped; /* loops and leaks beyond the limits */

	struct digest_state *state;
};

struct digest *digest_new(const struct digest_config *config);
void digest_free(struct digest *digest);

row_fn digest_add; /* its context is the digest */
void digest_finish(struct digest *digest);

/* Whether there were exit rows to be had. */
bool digest_saw_exits(const struct digest *digest);
/* UNKNOWN where causes of death were not recorded. */
int64_t digest_crash_count(const struct digest *digest, const struct program *program);
const struct program *digest_find(const struct digest *digest, const char *comm);
