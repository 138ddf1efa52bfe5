/* SPDX-License-Identifier: MIT */
/* Calls fdatasync() on a thread of its own, so that a slow disk delays no sample. */
#pragma once

#include <stdbool.h>

struct syncer;

/* `fd` stays the caller's, and open until syncer_stop(). */
int syncer_start(struct syncer **syncer, int fd, const char *path);

/*
 * Asks for a sync, which may be put off for two seconds unless it is `urgent`. Never waits for the
 * disk. Returns the error of an earlier sync, if any.
 */
int syncer_request(struct syncer *syncer, bool urgent);

/* Syncs what is left. */
int syncer_stop(struct syncer *syncer);
