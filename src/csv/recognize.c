// SPDX-License-Identifier: MIT
#include "csv/recognize.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "csv/read/layout.h"

#define HEAD_BYTES 16384
#define LOCK_TRIES 20 /* a millisecond apart, since a reader takes the lock for a moment */

/* Opening a FIFO or a device can have effects of its own. */
static int open_regular(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC)
							       : -1;
}

static enum file_kind kind_of_text(char *text)
{
	struct layout layout;
	char problem[128];

	/* A table that export has written has columns of a recording, but begins with this one. */
	if (text_starts_with(text, "Host,"))
		return FILE_OTHER;
	for (char *line; (line = strsep(&text, "\r\n"));)
		if (layout_from_header(&layout, line, problem, sizeof(problem)))
			return layout.extended ? FILE_EXTENDED_FORMAT : FILE_DEFAULT_FORMAT;
	return FILE_OTHER;
}

enum file_kind recognize_file(const char *path)
{
	int fd = open_regular(path), got;
	gzFile file = fd < 0 ? NULL : gzdopen(fd, "r");
	char head[HEAD_BYTES + 1] = "";
	enum file_kind kind;
	bool looks_damaged;

	if (!file)
		return FILE_OTHER;
	got = gzread(file, head, HEAD_BYTES);
	looks_damaged = got && (!gzdirect(file) || !*head);
	gzclose(file);
	kind = kind_of_text(head);
	return kind == FILE_OTHER && looks_damaged ? FILE_PERHAPS_DAMAGED : kind;
}

bool recording_lock(int fd)
{
	for (int tries = 0; tries < LOCK_TRIES; tries++) {
		if (!flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK)
			return true;
		usleep(1000);
	}
	return false;
}

bool recording_is_being_written(const char *path)
{
	int fd = open_regular(path);
	bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return locked;
}
