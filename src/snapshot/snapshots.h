/* SPDX-License-Identifier: MIT */
/* When to keep copies of a process's memory files. */
#pragma once

#include "collect/collector.h"
#include "snapshot/store.h"

struct snapshot_config {
	const char *path; /* or NULL for none */
	int64_t every_ns;
	int64_t above_kb; /* or UNKNOWN */
	int64_t limit_kb;
};

struct snapshots;

int snapshots_open(struct snapshots **snapshots, const struct snapshot_config *config);
void snapshots_close(struct snapshots *snapshots);

/* Notes what is due. The copying waits for the end of the sample, so as to delay no reading. */
void snapshots_add(struct snapshots *snapshots, const struct row *row);
void snapshots_take_due(struct snapshots *snapshots, const struct collector *collector);

const struct store *snapshots_store(const struct snapshots *snapshots);
