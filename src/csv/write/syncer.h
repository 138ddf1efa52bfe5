/* SPDX-License-Identifier: MIT */
/* Brings a file to disk from a thread of its own, so that a slow disk delays no sample. */
#pragma once

#include <stdbool.h>

struct syncer;

/* `fd` stays the caller's, and open until syncer_stop(). */
int syncer_start(struct syncer **syncer, int fd, const char *path);

/*
 * Says that there is new data. Unless that is urgent, it waits for up to two seconds. Returns the
 * failure of an earlier sync, if any.
 */
int syncer_request(struct syncer *syncer, bool urgent);

/* Syncs what is left. */
int syncer_stop(struct syncer *syncer);
