// SPDX-License-Identifier: MIT
#include "base/globs.h"

#include <fnmatch.h>
#include <string.h>

#define GLOB_BYTES 64
#define NAME_BYTES 256 /* of a longer name only the beginning is compared */

static bool glob_matches(const char *glob, size_t glob_length, const char *name, size_t length)
{
	char pattern[GLOB_BYTES], text[NAME_BYTES];

	if (!memchr(glob, '*', glob_length))
		return glob_length == length && memcmp(glob, name, length) == 0;
	*(char *)mempcpy(pattern, glob, MIN(glob_length, sizeof(pattern) - 1)) = '\0';
	*(char *)mempcpy(text, name, MIN(length, sizeof(text) - 1)) = '\0';
	return fnmatch(pattern, text, 0) == 0;
}

bool globs_match_part(const char *globs, const char *name, size_t length)
{
	for (const char *end; length && globs && (end = strchr(globs, ' ')); globs = end + 1)
		if ((*globs == *name || *globs == '*') &&
		    glob_matches(globs, (size_t)(end - globs), name, length))
			return true;
	return false;
}

bool globs_match(const char *globs, const char *name)
{
	return globs_match_part(globs, name, strlen(name));
}
