/* SPDX-License-Identifier: MIT */
/* When to keep copies of a process's memory files. */
#pragma once

#include "collect/collector.h"
#include "commands/record/snapshot_store.h"
#include "pipeline/feed.h"

struct snapshot_config {
	const char *path; /* or NULL for none */
	int64_t every_ns;
	int64_t above_kb; /* or UNKNOWN */
	int64_t limit_kb;
};

struct snapshots;

/* Adds a sink that notes which snapshots are due. Close it after feed_finish(). */
int snapshots_open(struct snapshots **snapshots, struct feed *feed,
		   const struct snapshot_config *config);
void snapshots_close(struct snapshots *snapshots);

/* Call after the sample, so that the copying delays none of its readings. */
void snapshots_take_due(struct snapshots *snapshots, struct collector *collector);

const struct store *snapshots_store(const struct snapshots *snapshots);
