// SPDX-License-Identifier: MIT
/* How full each local file system is. No mount is held open, since that would keep it busy. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/globs.h"
#include "base/guard.h"
#include "base/text.h"
#include "collect/resources/readers.h"
#include "procfs/mounts.h"

#define MAX_KB (INT64_C(1) << 52)

struct file_system {
	struct mount_line mount; /* its texts are in the mount table */
	int err;		 /* of the latest reading */
	struct statvfs status;
	bool is_unchanged;
};

struct file_systems {
	int fd;		     /* mountinfo, which has POLLPRI after any change */
	struct buffer table; /* its text */
	struct file_system *at;
	size_t count;
	size_t done; /* in this sample */
};

/* Those that can fill up. The superblock's options count, as a sandbox makes mounts read-only. */
static bool is_local_and_writable(const struct mount_line *mount)
{
	if (!text_starts_with(mount->options, "rw") ||
	    globs_match("fuse* gfs2 ocfs2 ", mount->type))
		return false;
	if (strcmp(mount->type, "overlay") == 0) /* in a container, all that shows of the disk */
		return strcmp(mount->place, "/") == 0;
	return mount->device >> MINOR_BITS ||
	       globs_match("tmpfs btrfs zfs bcachefs ubifs ", mount->type);
}

static bool is_at_or_below(const char *path, const char *folder)
{
	return text_starts_with(path, folder) && strchr("/", path[strlen(folder)]);
}

/*
 * Whether its path cannot be used. Either a later mount covers it, or it is automounted, and then a
 * look would keep it from ever being unmounted.
 */
static bool is_out_of_reach(const struct mount_line *mounts, size_t count, size_t index)
{
	for (size_t i = 0; i < count; i++)
		if (i != index && is_at_or_below(mounts[index].place, mounts[i].place) &&
		    (strcmp(mounts[i].type, "autofs") == 0 ||
		     (i > index && strcmp(mounts[index].place, mounts[i].place) == 0)))
			return true;
	return false;
}

/* One that is mounted several times goes by its shortest path. */
static void add_mount(struct file_systems *all, const struct mount_line *mount)
{
	for (struct file_system *one = all->at; one < all->at + all->count; one++) {
		if (one->mount.device != mount->device)
			continue;
		if (strlen(mount->place) < strlen(one->mount.place))
			one->mount = *mount;
		return;
	}
	all->at = grow_array(all->at, all->count, sizeof(*all->at));
	all->at[all->count++] = (struct file_system){ .mount = *mount };
}

static void read_table(struct file_systems *all)
{
	struct mount_line *mounts = NULL, mount;
	size_t count = 0;

	buffer_reread_fd(&all->table, all->fd);
	for (char *rest = all->table.data; mounts_next_line(&rest, &mount);) {
		if (!is_local_and_writable(&mount) &&
		    !globs_match("autofs fuse* nfs* cifs ", mount.type))
			continue;
		mounts = grow_array(mounts, count, sizeof(mount));
		mounts[count++] = mount;
	}
	all->count = 0;
	for (size_t i = 0; i < count; i++)
		if (is_local_and_writable(&mounts[i]) && !is_out_of_reach(mounts, count, i))
			add_mount(all, &mounts[i]);
	free(mounts);
}

static void *open_file_systems(void)
{
	struct file_systems *all = xcalloc(1, sizeof(*all));

	all->fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
	read_table(all);
	return all;
}

static void close_file_systems(void *state)
{
	struct file_systems *all = state;

	if (all->fd >= 0)
		close(all->fd);
	buffer_free(&all->table);
	free(all->at);
	free(all);
}

/* Under guard_run(): even a local file system hangs if its disk does, or a folder on its path. */
static int ask_each(void *context)
{
	struct file_systems *all = context;

	for (; all->done < all->count; all->done++) {
		struct file_system *one = &all->at[all->done];
		struct statvfs status = { 0 };
		char path[PATH_MAX];
		int err;

		snprintf(path, sizeof(path), "%s", one->mount.place);
		err = guard_statvfs(-1 - one->mount.device, path, &status);
		one->is_unchanged =
			one->status.f_blocks && memcmp(&status, &one->status, sizeof(status)) == 0;
		one->err = err;
		one->status = status;
	}
	return 0;
}

static int64_t to_kb(const struct statvfs *status, fsblkcnt_t blocks)
{
	return (int64_t)MIN((double)blocks * (double)status->f_frsize / 1024, (double)MAX_KB);
}

/* One that hangs has a row with empty cells. */
static int give_row(const struct file_system *one, const struct resource_sample *sample)
{
	const struct statvfs *status = &one->status;
	struct row row = sample->blank;

	if (one->err != -ETIMEDOUT && (one->err || !status->f_blocks))
		return 0;
	row.derived.unchanged = one->is_unchanged;
	row.name = one->mount.place;
	row.device = one->mount.device >> MINOR_BITS || *one->mount.source == '/'
			     ? one->mount.source
			     : one->mount.type;
	if (!one->err) {
		row.size_kb = to_kb(status, status->f_blocks);
		row.used_kb = growth_of(to_kb(status, status->f_bfree), row.size_kb);
		row.available_kb = to_kb(status, status->f_bavail);
	}
	if (!one->err && status->f_files && status->f_files <= MAX_KB) {
		row.inodes = (int64_t)status->f_files;
		row.free_inodes = (int64_t)MIN(status->f_favail, status->f_files);
	}
	return sample->take(sample->context, &row);
}

static bool table_has_changed(const struct file_systems *all)
{
	return poll(&(struct pollfd){ .fd = all->fd, .events = POLLPRI }, 1, 0) > 0;
}

static int read_file_systems(void *state, const struct resource_sample *sample)
{
	struct file_systems *all = state;
	int err;

	if (table_has_changed(all))
		read_table(all);
	all->done = 0;
	err = guard_run(ask_each, all);
	for (size_t i = 0; !err && i < all->count; i++)
		err = give_row(&all->at[i], sample);
	return err;
}

const struct resource_reader file_system_reader = { ROW_FS, open_file_systems, read_file_systems,
						    close_file_systems };
