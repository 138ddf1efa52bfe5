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

/* The kernel writes a blank or a backslash in a path as three octal digits. */
static const char *unescape(char *path)
{
	char *out = path;

	for (const char *in = path; *in; out++) {
		if (*in == '\\' && strspn(in + 1, "01234567") >= 3) {
			*out = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
			in += 4;
		} else {
			*out = *in++;
		}
	}
	*out = '\0';
	return path;
}

bool mounts_next_line(char **text, struct mount_line *mount)
{
	char *line;

	while ((line = strsep(text, "\n"))) {
		char *fields[6]; /* ID, parent, major, minor, root, place */
		int64_t major, minor;

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			fields[i] = strsep(&line, i == 2 ? ":" : " ");
		if (!fields[5])
			continue;
		major = number_parse(fields[2], 0);
		minor = number_parse(fields[3], 0);
		if (major < 0 || major > INT32_MAX || minor < 0)
			continue;
		*mount = (struct mount_line){ major << MINOR_BITS | minor,
					      unescape(fields[4]),
					      unescape(fields[5]),
					      "",
					      "",
					      "" };
		/* After a dash come the type, the source and the options. */
		line = line ? strstr(line, " - ") : NULL;
		if (line) {
			line += strlen(" - ");
			mount->type = strsep(&line, " ");
			mount->source = line ? unescape(strsep(&line, " ")) : "";
			mount->options = line ?: "";
		}
		return true;
	}
	return false;
}
