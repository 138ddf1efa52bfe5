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

/* Both return a descriptor, or -1. */

/* The very file that was mapped, unchanged, wherever some process can still reach it. */
int files_open_mapped(const struct mapping *mapping, const struct file_check *check);

/* `path` cannot lead out of DEBUG_FOLDER. */
int files_open_debug(const char *path);
