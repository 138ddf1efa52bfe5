/* SPDX-License-Identifier: MIT */
/*
 * Output that can block indefinitely: a FIFO, a full pipe, a stopped terminal. Signals arrive
 * through a signalfd, so they interrupt no system call. These functions therefore wake every 50 ms
 * and call a handler that reads the signals.
 */
#pragma once

#include <sys/types.h>

#include "base/base.h"

/* Handles any signals. Returns whether the program has been asked to end. It must write nothing. */
typedef bool blocking_fn(void *context);

/* `handler` may be NULL. */
void blocking_set_handler(blocking_fn *handler, void *context);

/*
 * Both fail with -ETIME after half a second without progress, once the program has been asked to
 * end. blocking_write() writes all of the data, even to a non-blocking descriptor.
 */
int blocking_open(const char *path, int flags, mode_t mode);
int blocking_write(int fd, const void *data, size_t bytes);

/* Writes what fits without waiting, and returns how much that was, or a negative errno. */
ssize_t blocking_try_write(int fd, const void *data, size_t bytes);

/*
 * While the OOM killer is at work on the recorder's own cgroup, system calls can fail with ENOMEM
 * for a moment. If `err` is -ENOMEM, this sleeps 50 ms and returns true for a retry, for five
 * seconds in all. `waits` starts at 0.
 */
bool blocking_waits_for_memory(int err, int *waits);

/* Calls the handler, so that a wait elsewhere can notice a request to end. */
bool blocking_is_told_to_end(void);
