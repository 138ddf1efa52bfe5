/* SPDX-License-Identifier: MIT */
/* Reads from the rows the level of each thing that can leak, for that kind's detector. */
#pragma once

#include "findings/leaks/families.h"
#include "findings/leaks/traces.h"

struct leak_watch {
	struct leaks of[LEAK_KINDS];
	struct source *source;
	struct families families;
	struct leak_traces traces;

	/* The sample under way; UNKNOWN without a machine row */
	int64_t shmem_kb;
	int64_t machine_us;

	uint64_t mapped_shmem_kb; /* by all live processes. A damaged file's sum may wrap around. */
};

void leak_watch_init(struct leak_watch *watch, struct source *source);

/* Takes every row, for those that are not of processes. */
void leak_watch_add(struct leak_watch *watch, const struct row *row);

/*
 * These two are for a sink's add_delta and absent, whose `data` they take.
 * A row that is not `wanted` ends the history of its process, as an exec does.
 */
void leak_watch_add_process(struct leak_watch *watch, const struct row *row, bool wanted,
			    void **data);
void leak_watch_absent(struct leak_watch *watch, void *data);
void leak_watch_end_sample(struct leak_watch *watch, int64_t now_us);

/* Judges every history that is left, at the end of a run. */
void leak_watch_finish(struct leak_watch *watch);
void leak_watch_free(struct leak_watch *watch);

/* After leak_watch_finish(): whether `leak` is the kernel's growth, and other leaks account for it.
 */
bool leak_watch_explains(const struct leak_watch *watch, const struct leak *leak);

/* After leak_watch_finish(): the bits of problems.def that may have hidden a leak. */
uint64_t leak_watch_problems(const struct leak_watch *watch);
