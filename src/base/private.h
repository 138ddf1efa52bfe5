/* SPDX-License-Identifier: MIT */
/* Files that can hold a process's arguments or last words, and who may read them. */
#pragma once

#include <sys/types.h>

#include "base/base.h"

/* The user who called sudo; UNKNOWN if this process is not root through sudo. */
int64_t sudo_uid(void);

/* Gives a regular file mode 600. Returns 0 or a negative errno. */
int file_make_private(int fd);

/*
 * Under sudo, gives a file or folder to the user who called sudo, unless it is world-readable. Call
 * it only for what this process has just created.
 */
void file_give_to_sudo_user(int fd);

/* Whether the path names an open descriptor, as /dev/stdout and /dev/fd/3 do. */
bool path_is_descriptor(const char *path);

/*
 * Whether the path is a symbolic link that would put the data into a regular file elsewhere.
 * Another user may have placed such a link, so nothing private is written through it.
 */
bool path_is_link_to_file(const char *path);
