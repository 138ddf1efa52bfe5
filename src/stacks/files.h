/* SPDX-License-Identifier: MIT */
/*
 * Opening the files that the helper is given. Their paths are another user's to change, so nothing
 * is opened for reading until it is known to be a regular file. These can block on a file system.
 */
#pragma once

#include "stacks/kept_files.h"
#include "stacks/raw_stack.h"

struct file_access {
	/* Asks the kernel whether this process has that file mapped at that address. */
	bool (*is_mapped)(int program_fd, const void *address, const struct file_id *id);
	int program_fd;
	struct kept_files *kept; /* or NULL */
};

/*
 * Opens the mapped file, if it is unchanged and any process can still reach it; or returns -1. For
 * MAPPING_ROOT it opens the report that the JVM has written.
 */
int files_open_mapped(const struct stack_record *stack, const struct mapping *mapping,
		      const struct file_access *access);

/* Opens the debug file of that name, in the places near the mapped file where gdb looks; or -1. */
int files_open_linked(const struct mapping *mapping, const char *name,
		      const struct file_access *access);

/* Opens a regular file by a path that no other user can change, such as a link in /proc; or -1. */
int files_open_regular(const char *path);

/* Opens `path`, which cannot lead out of DEBUG_FOLDER; or returns -1. */
int files_open_debug(const char *path);
