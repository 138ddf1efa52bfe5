// SPDX-License-Identifier: MIT
#include "collect/memory/rollup_file.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/guard.h"

#define MAX_KEPT_OPEN 16384   /* each pins a page of kernel memory, and a little more */
#define OTHER_DESCRIPTORS 160 /* the BPF objects, the output, and the files of one stack */

static int64_t count_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	int64_t count = 0;

	if (!directory)
		return 0;
	while (readdir(directory))
		count++;
	closedir(directory);
	return count;
}

void file_budget_init(struct file_budget *budget)
{
	struct rlimit files = { 0 };
	int64_t room;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	getrlimit(RLIMIT_NOFILE, &files);
	room = (int64_t)MIN(files.rlim_cur, INT32_MAX) - count_descriptors() - OTHER_DESCRIPTORS;
	*budget = (struct file_budget){ .limit = MIN(room, MAX_KEPT_OPEN) };
}

void rollup_file_close(struct rollup_file *file, struct file_budget *budget)
{
	if (file->fd < 0)
		return;
	close(file->fd);
	file->fd = -1;
	budget->open--;
}

/* One read, as a second would only learn that the file has ended. */
static int read_rollup(int64_t pid, int fd, struct rollup *rollup)
{
	char text[4096];
	ssize_t got = guard_pread(pid, fd, text, sizeof(text) - 1, 0);

	if (got < 0)
		return (int)got;
	text[got] = '\0';
	return rollup_parse(text, rollup) ? -ESRCH : 0;
}

/* ENOENT also comes from a kernel built without the file, and from a /proc with hidepid. */
static int explain_failed_open(int err, pid_t tid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", tid);
	if (err == -ETIMEDOUT || !access(path, F_OK))
		return err;
	return tid && kill(tid, 0) && errno == EPERM ? -EACCES : -ESRCH;
}

int rollup_file_read(struct rollup_file *file, struct file_budget *budget,
		     const struct address_space *space, struct rollup *rollup)
{
	char path[48];
	int err;

	/* An open file stays bound to its thread and address space, even across an exec. */
	if (file->fd >= 0 && file->mm_id == space->mm_id && file->tid == space->tid &&
	    !read_rollup(space->pid, file->fd, rollup))
		return 0;
	rollup_file_close(file, budget);

	snprintf(path, sizeof(path), "/proc/%d/smaps_rollup", space->tid);
	err = guard_open(space->pid, path);
	if (err < 0)
		return explain_failed_open(err, space->tid);
	*file = (struct rollup_file){ .fd = err, .tid = space->tid, .mm_id = space->mm_id };
	budget->open++;
	err = read_rollup(space->pid, file->fd, rollup);
	if (err || !space->mm_id || budget->open > budget->limit)
		rollup_file_close(file, budget);
	return err;
}
