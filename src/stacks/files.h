/* SPDX-License-Identifier: MIT */
/*
 * Opening the files that the helper is given. Their paths are another user's to change, so nothing
 * is opened for reading until it is known to be a regular file. These can block on a file system.
 */
#pragma once

#include "stacks/raw_stack.h"

/* Asks the kernel whether this process has that file mapped at that address. */
struct file_check {
	bool (*is_mapped)(int program_fd, const void *address, const struct file_id *id);
	int program_fd;
};

/* Opens the mapped file, if it is unchanged and any process can still reach it; or returns -1. */
int files_open_mapped(const struct mapping *mapping, const struct file_check *check);

/* Opens `path`, which cannot lead out of DEBUG_FOLDER; or returns -1. */
int files_open_debug(const char *path);
