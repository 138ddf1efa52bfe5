/* SPDX-License-Identifier: MIT */
/*
 * Reading another process's /proc files without the risk of hanging. Such a read waits for that
 * process's locks, for as long as a frozen or stalled file system keeps them, and only SIGKILL
 * interrupts it.
 *
 * So the work is done on a second thread while the caller watches. If a read stays blocked, that
 * thread is left behind, and a new one takes the work up again. Until the read returns, any other
 * of the same process fails at once. This costs two thread switches for a whole sample.
 */
#pragma once

#include <sys/types.h>

#include "base/base.h"

/* With this many threads left behind, no process is read until one has returned. */
#define MAX_STUCK_READS 256

/* How long a read may be blocked. Once one has been, the rest of that work waits less. */
void guard_set_patience(int64_t ns);

/* Lowers MAX_STUCK_READS. */
void guard_set_limit(size_t stuck_reads);

/*
 * Returns what `work` does. It is called again from its start whenever a read is given up, so it
 * must keep its progress, and whatever has to be released, in `context`. Not to be nested.
 */
int guard_run(int (*work)(void *context), void *context);

/*
 * These return as the system calls do, but with a negative errno: -ETIMEDOUT if `pid` is stuck. The
 * buffer must be on the caller's stack, since a thread that was left behind may still write to it.
 */
int guard_open(int64_t pid, const char *path);
ssize_t guard_pread(int64_t pid, int fd, void *buffer, size_t bytes, off_t offset);
ssize_t guard_read_file(int64_t pid, const char *path, void *buffer, size_t bytes);
/* The same, ended with a NUL. The text is empty if the read fails. */
ssize_t guard_read_text(int64_t pid, const char *path, char *text, size_t size);
/* /proc/PID/stat does not take the mmap lock, so it is read even while other files are stuck. */
ssize_t guard_read_stat(int64_t pid, char *text, size_t size);
ssize_t guard_read_memory(int64_t pid, pid_t tid, void *buffer, size_t bytes, uintptr_t address);
ssize_t guard_readlink(int64_t pid, const char *path, char *buffer, size_t bytes);
