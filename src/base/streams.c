// SPDX-License-Identifier: MIT
#include "base/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/blocking.h"

void streams_reserve(void)
{
	int fd;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static ssize_t write_stdout(void *cookie, const char *data, size_t bytes)
{
	errno = -blocking_write(STDOUT_FILENO, data, bytes);
	return errno ? 0 : (ssize_t)bytes;
}

/* Clearing O_NONBLOCK instead would affect every other process that shares the pipe. */
void streams_wait_for_stdout(void)
{
	if (!(fcntl(STDOUT_FILENO, F_GETFL) & O_NONBLOCK))
		return;
	stdout = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_stdout });
	if (!stdout)
		out_of_memory();
}
