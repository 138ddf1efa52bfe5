// SPDX-License-Identifier: MIT
#include "input/kept_pipes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/log.h"

static struct kept_pipe {
	const char *path;
	char copy[32];
} * kept;
static size_t kept_count;

static int copy_all(int from, int to)
{
	char chunk[65536];

	for (;;) {
		ssize_t got;
		int err;

		/* Standard input may have been left non-blocking. */
		poll(&(struct pollfd){ .fd = from, .events = POLLIN }, 1, -1);
		got = read(from, chunk, sizeof(chunk));
		if (got <= 0)
			return got ? -errno : 0;
		err = blocking_write(to, chunk, (size_t)got);
		if (err)
			return err;
	}
}

int kept_pipe_add(const char *path)
{
	bool standard = strcmp(path, "-") == 0;
	struct stat status;
	FILE *copy;
	int from, err;

	if (kept_pipe_path(path) ||
	    (!standard && (stat(path, &status) || !S_ISFIFO(status.st_mode))))
		return 0;
	from = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (from < 0)
		return log_errno(errno, "cannot open %s", path);
	copy = tmpfile();
	err = copy ? copy_all(from, fileno(copy)) : -errno;
	close(from);
	if (err || !copy)
		return log_errno(-err, "cannot copy %s to a temporary file",
				 standard ? "standard input" : path);
	kept = grow_array(kept, kept_count, sizeof(*kept));
	kept[kept_count].path = path;
	snprintf(kept[kept_count++].copy, sizeof(kept->copy), "/proc/self/fd/%d", fileno(copy));
	return 0;
}

const char *kept_pipe_path(const char *path)
{
	for (size_t i = 0; i < kept_count; i++)
		if (strcmp(kept[i].path, path) == 0)
			return kept[i].copy;
	return NULL;
}
