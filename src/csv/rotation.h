/* SPDX-License-Identifier: MIT */
/* A recording's older parts: FILE.1, FILE.2 and so on, newest first. Nothing here logs an error. */
#pragma once

#include <limits.h>

#include "base/base.h"

#define PARTS_PER_LIMIT 10 /* a file is rotated at a tenth of its limit */
#define NO_LIMIT INT64_MAX

/* Files that share a limit. Their parts of one number are kept or deleted together. */
struct rotation {
	const char *paths[2]; /* the second may be NULL */
};

struct part_name {
	char text[PATH_MAX + 16];
};

/* Part 0 is the file itself. */
struct part_name rotation_part_name(const char *path, int number);

/* How many parts there are, the file itself included. */
int rotation_count(const char *path);

/* The size of all parts but the files themselves. */
int64_t rotation_older_bytes(const struct rotation *rotation);

/*
 * Renames each file to its part 1, and deletes the oldest parts until there is room for new files.
 * Returns how many it has deleted, or a negative errno.
 */
int rotation_make_room(const struct rotation *rotation, int64_t limit_bytes);

/* Returns whether a part was deleted. Part 1 is never deleted. */
bool rotation_delete_oldest(const struct rotation *rotation);

/* Renames a file and its parts, replacing the file `to` and all of its parts. */
int rotation_rename(const char *from, const char *to);
