// SPDX-License-Identifier: MIT
#include "csv/rotation.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

/* The new file grows to a tenth of the limit, and by its last sample a little more. */
#define KEPT_PERCENT 85

struct part_name {
	char text[PATH_MAX + 16];
};

/* Part 0 is the file itself. */
static struct part_name name_of(const char *path, int number)
{
	struct part_name name;

	snprintf(name.text, sizeof(name.text), number ? "%s.%d" : "%s", path, number);
	return name;
}

int rotation_make_room(const char *path, int64_t limit_bytes)
{
	int64_t bytes = 0;
	struct stat status;
	int kept = 0;

	/* The part that has just been written stays in any case. */
	for (int number = 0; !lstat(name_of(path, number).text, &status); number++) {
		bytes += status.st_size;
		if (!number || bytes <= limit_bytes / 100 * KEPT_PERCENT)
			kept++;
		else if (unlink(name_of(path, number).text))
			return log_errno(errno, "cannot delete %s", name_of(path, number).text);
	}
	for (; kept; kept--)
		if (rename(name_of(path, kept - 1).text, name_of(path, kept).text))
			return log_errno(errno, "cannot rename %s", name_of(path, kept - 1).text);
	return 0;
}
