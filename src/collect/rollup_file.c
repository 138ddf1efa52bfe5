// SPDX-License-Identifier: MIT
#include "collect/rollup_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAX_KEPT_OPEN 16384 /* each pins a page of kernel memory, and a little more */
#define OTHER_DESCRIPTORS 96

void rollup_budget_init(struct rollup_budget *budget)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	getrlimit(RLIMIT_NOFILE, &files);
	*budget = (struct rollup_budget){
		.limit = (int64_t)MIN(files.rlim_cur, MAX_KEPT_OPEN + OTHER_DESCRIPTORS) -
			 OTHER_DESCRIPTORS,
	};
}

void rollup_file_close(struct rollup_file *file, struct rollup_budget *budget)
{
	if (file->fd < 0)
		return;
	close(file->fd);
	file->fd = -1;
	budget->open--;
}

/* One read, as a second would only learn that the file has ended. */
static int read_rollup(int fd, struct rollup *rollup)
{
	char text[4096];
	ssize_t got = pread(fd, text, sizeof(text) - 1, 0);

	if (got < 0)
		return -errno;
	text[got] = '\0';
	return rollup_parse(text, rollup) ? -ESRCH : 0;
}

int rollup_file_read(struct rollup_file *file, struct rollup_budget *budget,
		     const struct process *process, struct rollup *rollup)
{
	char path[48];
	int err;

	/* An open file stays bound to its thread and address space, even across an exec. */
	if (file->fd >= 0 && file->mm_id == process->mm_id && file->tid == process->reader_tid &&
	    !read_rollup(file->fd, rollup))
		return 0;
	rollup_file_close(file, budget);

	snprintf(path, sizeof(path), "/proc/%d/smaps_rollup", process->reader_tid);
	*file = (struct rollup_file){
		.fd = open(path, O_RDONLY | O_CLOEXEC),
		.tid = process->reader_tid,
		.mm_id = process->mm_id,
	};
	if (file->fd < 0) {
		err = -errno;
		/* ENOENT also comes from a kernel built without the file. */
		snprintf(path, sizeof(path), "/proc/%d", process->reader_tid);
		return access(path, F_OK) ? -ESRCH : err;
	}
	budget->open++;
	err = read_rollup(file->fd, rollup);
	if (err || !process->mm_id || budget->open > budget->limit)
		rollup_file_close(file, budget);
	return err;
}
