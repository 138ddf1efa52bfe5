/* SPDX-License-Identifier: MIT */
/*
 * The files of processes whose executable was deleted, as by an upgrade. Such a file is gone with
 * its process, so it is held open until then, in case the process leaves a stack. From any thread.
 */
#pragma once

#include "base/base.h"

#define MAX_KEPT_FILES 32

struct kept_files;

struct kept_files *kept_files_new(void);
void kept_files_free(struct kept_files *kept);

/* Call at each sample that finds such a process. Returns whether it needs kept_files_open(). */
bool kept_files_note(struct kept_files *kept, int64_t pid);

/* Opens its executable and its deleted libraries. This can block on a file system. */
void kept_files_open(struct kept_files *kept, int64_t pid);

/* Once the process has ended, and its stack has its names. */
void kept_files_release(struct kept_files *kept, int64_t pid);

/* After each sample. Releases the processes that have not been noted for a while. */
void kept_files_sweep(struct kept_files *kept);

/* The O_PATH descriptor in that slot; or -1. It may be closed at any time. `kept` may be NULL. */
int kept_files_fd(struct kept_files *kept, size_t slot);
