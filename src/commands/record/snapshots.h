/* SPDX-License-Identifier: MIT */
/* When to keep copies of a process's memory files. */
#pragma once

#include "commands/record/snapshot_store.h"
#include "pipeline/feed.h"

struct snapshot_config {
	const char *path; /* or NULL for none */
	int64_t every_ns;
	int64_t above_kb; /* or UNKNOWN */
	int64_t limit_kb;
};

struct snapshots;

/* From then on it notes what is due. Close it after feed_finish(). */
int snapshots_open(struct snapshots **snapshots, struct feed *feed,
		   const struct snapshot_config *config);
void snapshots_close(struct snapshots *snapshots);

typedef struct snapshot_permit permit_fn(void *context, const struct process_key *key);

/* The copying waits for the end of the sample, so as to delay no reading. */
void snapshots_take_due(struct snapshots *snapshots, permit_fn *ask, void *context);

const struct store *snapshots_store(const struct snapshots *snapshots);
