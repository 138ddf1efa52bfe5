/* SPDX-License-Identifier: MIT */
/* --disk-limit: the recorder rotates its own file, to FILE.1, FILE.2 and so on, newest first. */
#pragma once

#include <sys/types.h>

#include "base/base.h"

static inline bool rotation_is_due(off_t file_bytes, int64_t limit_bytes)
{
	return limit_bytes && file_bytes >= limit_bytes / 10;
}

/* Renames the file, and deletes the oldest parts until there is room for a new one. */
int rotation_make_room(const char *path, int64_t limit_bytes);
