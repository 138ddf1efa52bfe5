/* SPDX-License-Identifier: MIT */
/* Snapshots on disk: one folder for each, directly in DIR. No link within DIR is ever followed. */
#pragma once

#include "base/base.h"
#include "model/snapshot_permit.h"

#define SNAPSHOT_NAME_BYTES 80
#define SNAPSHOT_TIME_BYTES (sizeof("-20261225T170117.000Z") - 1) /* the end of each name */

/* Creates DIR if need be, and returns its descriptor. */
int snapshot_dir_open(const char *path);

/* NAME-PID-TIME, from characters that mean nothing to a shell or in a path. */
void snapshot_name(char name[SNAPSHOT_NAME_BYTES], const char *comm, int64_t pid, int64_t time_us);

/* Called before each write. Returns whether the snapshot may take `bytes` in all. */
typedef bool room_fn(void *context, int64_t bytes);

struct snapshot_process {
	int64_t pid;
	struct snapshot_permit permit;
};

/*
 * Returns the bytes on disk. -ESRCH if the process has gone, -ETIMEDOUT if it is stuck, and -EDQUOT
 * if there was no room.
 */
int64_t snapshot_write(int dir, const char *name, struct snapshot_process process,
		       room_fn *make_room, void *context);
void snapshot_remove(int dir, const char *name);

/* Calls `found` for each snapshot that an earlier run of this user left, in order of name. */
void snapshot_dir_scan(int dir, void (*found)(void *context, const char *name, int64_t bytes),
		       void *context);
