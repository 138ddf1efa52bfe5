/* SPDX-License-Identifier: MIT */
/* Which snapshots are kept once DIR has reached its limit. */
#pragma once

#include "commands/record/snapshot_dir.h"

#define CRASHES_KEPT 8

/* One process's snapshots. It is freed once it has none left and store_retire() has been called. */
struct snapshot_set;
struct store;

/* The first and the latest snapshot that are left of a process that crashed. */
struct crash_pair {
	const char *first;
	const char *latest; /* equal to `first` if only one is left */
};

int store_open(struct store **store, const char *path, int64_t limit_bytes);
void store_close(struct store *store);

struct snapshot_set *snapshot_set_new(void);

/* Fails as snapshot_write() does. */
int store_take(struct store *store, struct snapshot_set *set, const char *name,
	       struct snapshot_process process);

/* Call when the set's process has ended, or has become another program. */
void store_retire(struct store *store, struct snapshot_set *set, bool crashed);

/* Fills `pairs` for the latest crashes, oldest first, and returns how many. */
size_t store_crashes(const struct store *store, struct crash_pair pairs[CRASHES_KEPT]);
