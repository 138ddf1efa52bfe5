// SPDX-License-Identifier: MIT
#include "commands/record/snapshot_dir.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/guard.h"
#include "base/log.h"
#include "base/private.h"

#define BLOCK_BYTES 4096
#define COMM_BYTES 32

/* smaps first: without it there is no snapshot. */
static const char *const files[] = { "smaps", "maps", "smaps_rollup", "numa_maps", "status" };

static bool is_extra_page_walk(const char *file)
{
	return strcmp(file, "smaps_rollup") == 0 || strcmp(file, "numa_maps") == 0;
}

struct copy {
	int folder;
	int from; /* or -1, like `to` */
	int to;
	struct snapshot_process process;
	room_fn *make_room;
	void *context;
	int64_t bytes;
};

int snapshot_dir_open(const char *path)
{
	bool created = !mkdir(path, 0700);
	int fd;

	if (!created && errno != EEXIST)
		return log_errno(errno, "cannot create %s", path);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (created ? O_NOFOLLOW : 0));
	if (fd < 0 || faccessat(fd, ".", W_OK, AT_EACCESS))
		return log_errno(errno, "cannot keep snapshots in %s", path);
	if (created)
		file_give_to_sudo_user(fd);
	return fd;
}

void snapshot_name(char name[SNAPSHOT_NAME_BYTES], const char *comm, int64_t pid, int64_t time_us)
{
	char safe[COMM_BYTES], stamp[16];
	time_t second = time_us / US_PER_S;
	struct tm utc;

	snprintf(safe, sizeof(safe), "%s", *comm ? comm : "_");
	for (char *at = safe; *at; at++)
		if (!isalnum((unsigned char)*at) && (at == safe || !strchr("+-.", *at)))
			*at = '_';
	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", gmtime_r(&second, &utc));
	snprintf(name, SNAPSHOT_NAME_BYTES, "%s-%d-%s.%03dZ", safe, (int)pid, stamp,
		 (int)(time_us % US_PER_S / 1000));
}

/* Checks the owner and mode: another user who may write to DIR could have swapped the folder. */
static int open_folder(int dir, const char *name)
{
	int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return -errno;
	if (!fstat(fd, &status) && (status.st_uid == geteuid() || status.st_uid == sudo_uid()) &&
	    !(status.st_mode & 077))
		return fd;
	close(fd);
	return -EPERM;
}

static int64_t on_disk(int64_t bytes)
{
	return roundup(bytes, BLOCK_BYTES);
}

static int copy_bytes(struct copy *copy)
{
	char chunk[4 * BLOCK_BYTES];
	int64_t length = 0;
	ssize_t got;

	while ((got = guard_pread(copy->process.pid, copy->from, chunk, sizeof(chunk), length)) >
	       0) {
		copy->bytes += on_disk(length + got) - on_disk(length);
		length += got;
		if (!copy->make_room(copy->context, copy->bytes))
			return -EDQUOT;
		errno = ENOSPC; /* what a short write means */
		if (write(copy->to, chunk, (size_t)got) != got)
			return -errno;
	}
	if (got == -ETIMEDOUT)
		return -ETIMEDOUT;
	return got < 0 || !length ? -ESRCH : 0;
}

static void close_files(struct copy *copy)
{
	if (copy->from >= 0)
		close(copy->from);
	if (copy->to >= 0)
		close(copy->to);
	copy->from = copy->to = -1;
}

static int copy_file(struct copy *copy, const char *file)
{
	char path[64];

	close_files(copy);
	snprintf(path, sizeof(path), "/proc/%d/%s", copy->process.permit.tid, file);
	copy->from = guard_open(copy->process.pid, path);
	if (copy->from == -ETIMEDOUT)
		return -ETIMEDOUT;
	/* numa_maps exists only with CONFIG_NUMA. */
	if (copy->from < 0)
		return strcmp(file, "numa_maps") == 0 ? 0 : -ESRCH;
	copy->to = openat(copy->folder, file, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC,
			  0600);
	if (copy->to < 0)
		return -errno;
	file_give_to_sudo_user(copy->to);
	return copy_bytes(copy);
}

/* Runs under guard_run(). If called again after a read timed out, it fails at the first file. */
static int copy_files(void *context)
{
	struct copy *copy = context;
	int err = 0;

	/* If the process dies meanwhile, smaps is silently cut short, but the later files fail. */
	for (size_t i = 0; i < ARRAY_SIZE(files) && !err; i++)
		if (copy->process.permit.walks == SNAPSHOT_WHOLE || !is_extra_page_walk(files[i]))
			err = copy_file(copy, files[i]);
	return err;
}

int64_t snapshot_write(int dir, const char *name, struct snapshot_process process,
		       room_fn *make_room, void *context)
{
	struct copy copy = { .from = -1,
			     .to = -1,
			     .process = process,
			     .make_room = make_room,
			     .context = context,
			     .bytes = BLOCK_BYTES };
	int err;

	if (mkdirat(dir, name, 0700))
		return -errno;
	copy.folder = open_folder(dir, name);
	if (copy.folder < 0)
		return copy.folder;
	err = guard_run(copy_files, &copy);
	close_files(&copy);
	file_give_to_sudo_user(copy.folder);
	close(copy.folder);
	if (err)
		snapshot_remove(dir, name);
	return err ? err : copy.bytes;
}

void snapshot_remove(int dir, const char *name)
{
	int folder = open_folder(dir, name);

	if (folder < 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		unlinkat(folder, files[i], 0);
	close(folder);
	unlinkat(dir, name, AT_REMOVEDIR);
}

static int is_snapshot(const struct dirent *entry)
{
	return strlen(entry->d_name) < SNAPSHOT_NAME_BYTES &&
	       fnmatch("*-[0-9]*-[0-9]???????T[0-9]?????.[0-9]??Z", entry->d_name, 0) == 0;
}

void snapshot_dir_scan(int dir, void (*found)(void *context, const char *name, int64_t bytes),
		       void *context)
{
	struct dirent **entries = NULL;
	int count = scandirat(dir, ".", &entries, is_snapshot, alphasort);

	for (int i = 0; i < count; i++) {
		int folder = open_folder(dir, entries[i]->d_name);
		int64_t bytes = BLOCK_BYTES;
		struct stat status;

		for (size_t j = 0; j < ARRAY_SIZE(files) && folder >= 0; j++)
			if (!fstatat(folder, files[j], &status, AT_SYMLINK_NOFOLLOW))
				bytes += on_disk(status.st_size);
		if (folder >= 0) {
			found(context, entries[i]->d_name, bytes);
			close(folder);
		}
		free(entries[i]);
	}
	free(entries);
}
