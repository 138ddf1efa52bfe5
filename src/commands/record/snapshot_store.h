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
	const char *latest; /* the same, if there is only one */
};

int store_open(struct store **store, const char *path, int64_t limit_bytes);
void store_close(struct store *store);

struct snapshot_set *snapshot_set_new(void);

/* Fails as snapshot_write() does. */
int store_take(struct store *store, struct snapshot_set *set, const char *name,
	       struct snapshot_process process);

/* The process has ended, or is another program now. */
void store_retire(struct store *store, struct snapshot_set *set, bool crashed);

/* Of the latest crashes, oldest first. */
size_t store_crashes(const struct store *store, struct crash_pair pairs[CRASHES_KEPT]);
