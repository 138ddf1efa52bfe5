/* SPDX-License-Identifier: MIT */
/*
 * Output that can block for as long as someone else likes: a FIFO, a full pipe, a stopped terminal.
 * Signals are taken through a descriptor, so they interrupt nothing by themselves. These calls
 * therefore break off every 50 ms, to give them a turn.
 */
#pragma once

#include <sys/types.h>

#include "base/base.h"

/* Handles any signals. Returns whether the program has been asked to end. It must write nothing. */
typedef bool blocking_fn(void *context);

/* NULL for none. */
void blocking_set_handler(blocking_fn *handler, void *context);

/*
 * Both fail with -ETIME once the program is to end, and they have been blocked for half a second.
 * The write takes all of the data, on a non-blocking descriptor too.
 */
int blocking_open(const char *path, int flags, mode_t mode);
int blocking_write(int fd, const void *data, size_t bytes);

/* Writes what fits without waiting, and returns how much that was, or a negative errno. */
ssize_t blocking_try_write(int fd, const void *data, size_t bytes);

/*
 * While the OOM killer is at work on the recorder's own cgroup, system calls can fail with ENOMEM
 * for a moment. If `err` is that, this waits a little and says to try again, for five seconds in
 * all. `waits` starts at 0.
 */
bool blocking_waits_for_memory(int err, int *waits);

/* For any other wait: gives the signals a turn. */
bool blocking_is_told_to_end(void);
