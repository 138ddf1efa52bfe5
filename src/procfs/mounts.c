// SPDX-License-Identifier: MIT
#include "procfs/mounts.h"

#include <string.h>

#include "base/number.h"

/* The kernel lists hidepid only if it is on. */
static void parse_proc_options(char *options, struct mounts *mounts)
{
	const char *option;

	mounts->hidepid = false;
	mounts->proc_gid = 0;
	while ((option = strsep(&options, ","))) {
		mounts->hidepid |= strncmp(option, "hidepid=", strlen("hidepid=")) == 0;
		if (strncmp(option, "gid=", strlen("gid=")) == 0)
			mounts->proc_gid = number_parse(option + strlen("gid="), 0);
	}
}

struct mounts mounts_parse(char *text)
{
	struct mounts mounts = { 0 };
	char *line;

	while ((line = strsep(&text, "\n"))) {
		char *fields[4]; /* device, place, type, options */

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			fields[i] = strsep(&line, " ");
		if (!fields[3])
			continue;
		mounts.cgroup_v1 |= strcmp(fields[2], "cgroup") == 0;
		mounts.cgroup_v2 |= strcmp(fields[2], "cgroup2") == 0;
		/* A later mount covers an earlier one. */
		if (strcmp(fields[1], "/proc") == 0)
			parse_proc_options(fields[3], &mounts);
	}
	return mounts;
}
