/* SPDX-License-Identifier: MIT */
/*
 * Reads another process's /proc files without the risk of hanging. Such a read waits for that
 * process's locks, for as long as a frozen or stalled file system keeps them, and only SIGKILL
 * interrupts it.
 *
 * So the work is done on a second thread while the caller watches. If a read stays blocked, that
 * thread is abandoned, and a new one restarts the work. Until the read returns, other reads of the
 * same process fail at once. This costs two thread switches for a whole sample.
 */
#pragma once

#include <sys/statvfs.h>
#include <sys/types.h>

#include "base/base.h"

/* With this many abandoned threads, no process is read until one of them has returned. */
#define MAX_STUCK_READS 256

/* How long a read may block. After one is abandoned, the rest of that guard_run() waits less. */
void guard_set_patience(int64_t ns);

/* Lowers MAX_STUCK_READS. */
void guard_set_limit(size_t stuck_reads);

/*
 * Returns the result of `work`, which is called again from its start whenever a read is abandoned.
 * It must therefore keep its progress, and whatever has to be released, in `context`. Not to be
 * nested.
 */
int guard_run(int (*work)(void *context), void *context);

/*
 * These return as the system calls do, but with a negative errno: -ETIMEDOUT if `pid` is stuck. The
 * buffer must be on the caller's stack, since an abandoned thread may still write to it.
 */
int guard_open(int64_t pid, const char *path);
ssize_t guard_pread(int64_t pid, int fd, void *buffer, size_t bytes, off_t offset);
ssize_t guard_read_file(int64_t pid, const char *path, void *buffer, size_t bytes);
/* guard_read_file() with a NUL appended. The text is empty if the read fails. */
ssize_t guard_read_text(int64_t pid, const char *path, char *text, size_t size);
/* /proc/PID/stat does not take the mmap lock, so it is read even while other files are stuck. */
ssize_t guard_read_stat(int64_t pid, char *text, size_t size);
ssize_t guard_read_memory(int64_t pid, pid_t tid, void *buffer, size_t bytes, uintptr_t address);
ssize_t guard_readlink(int64_t pid, const char *path, char *buffer, size_t bytes);

/* In place of a PID, a file system has a negative `key`. The path must be on the stack too. */
int guard_statvfs(int64_t key, const char *path, struct statvfs *status);
