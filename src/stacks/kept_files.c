// SPDX-License-Identifier: MIT
#include "stacks/kept_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/hash.h"

/* For a process that has called exec, or whose exit was lost. An exit row can wait for so long. */
#define UNNOTED_SAMPLES 2
#define UNNOTED_NS (10 * NS_PER_S)

struct holder {
	int64_t pid;
	UT_hash_handle hh;
	uint64_t slots; /* a bit for each of its files */
	int64_t sample;
	int64_t noted_ns;
};

struct kept_file {
	int holders; /* 0 in a free slot */
	int fd;
	dev_t device;
	ino_t inode;
};

struct kept_files {
	pthread_mutex_t lock;
	struct holder *holders;
	struct kept_file at[MAX_KEPT_FILES];
	int64_t sample;
};

struct kept_files *kept_files_new(void)
{
	struct kept_files *kept = xcalloc(1, sizeof(*kept));

	pthread_mutex_init(&kept->lock, NULL);
	return kept;
}

static struct holder *find_holder(const struct kept_files *kept, int64_t pid)
{
	struct holder *holder;

	HASH_FIND(hh, kept->holders, &pid, sizeof(pid), holder);
	return holder;
}

static void remove_holder(struct kept_files *kept, struct holder *holder)
{
	for (size_t i = 0; i < MAX_KEPT_FILES; i++)
		if ((holder->slots & BIT(i)) && !--kept->at[i].holders)
			close(kept->at[i].fd);
	HASH_REMOVE(kept->holders, holder);
	free(holder);
}

void kept_files_free(struct kept_files *kept)
{
	while (kept && kept->holders)
		remove_holder(kept, kept->holders);
	free(kept);
}

bool kept_files_note(struct kept_files *kept, int64_t pid)
{
	struct holder *holder;
	bool is_new;

	pthread_mutex_lock(&kept->lock);
	holder = find_holder(kept, pid);
	is_new = !holder;
	if (is_new) {
		holder = xcalloc(1, sizeof(*holder));
		holder->pid = pid;
		HASH_ADD(hh, kept->holders, pid, sizeof(pid), holder);
	}
	holder->sample = kept->sample;
	holder->noted_ns = boot_ns();
	pthread_mutex_unlock(&kept->lock);
	return is_new;
}

/* The slot that has the file, or else a free one; MAX_KEPT_FILES if there is neither. */
static size_t find_slot(const struct kept_files *kept, const struct stat *status)
{
	size_t slot = MAX_KEPT_FILES;

	for (size_t i = MAX_KEPT_FILES; i--;)
		if (!kept->at[i].holders)
			slot = i;
		else if (kept->at[i].device == status->st_dev &&
			 kept->at[i].inode == status->st_ino)
			return i;
	return slot;
}

/* `link` is below /proc/PID. */
static void keep(struct kept_files *kept, int64_t pid, const char *link)
{
	struct holder *holder;
	struct stat status;
	char path[96];
	size_t slot;
	int fd;

	snprintf(path, sizeof(path), "/proc/%" PRId64 "/%s", pid, link);
	fd = open(path, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return;
	pid = fstat(fd, &status) ? UNKNOWN : pid;
	pthread_mutex_lock(&kept->lock);
	holder = find_holder(kept, pid);
	slot = holder ? find_slot(kept, &status) : MAX_KEPT_FILES;
	if (slot < MAX_KEPT_FILES && !(holder->slots & BIT(slot))) {
		holder->slots |= BIT(slot);
		if (!kept->at[slot].holders++) {
			kept->at[slot] = (struct kept_file){ 1, fd, status.st_dev, status.st_ino };
			fd = -1;
		}
	}
	pthread_mutex_unlock(&kept->lock);
	if (fd >= 0)
		close(fd);
}

void kept_files_open(struct kept_files *kept, int64_t pid)
{
	struct buffer maps = { 0 };
	char *rest, *line;

	keep(kept, pid, "exe");
	buffer_read_file(&maps, "/proc/%" PRId64 "/maps", pid);
	for (rest = buffer_string(&maps); (line = strsep(&rest, "\n"));) {
		char link[64], *at;
		uint64_t start = strtoull(line, &at, 16), end = *at ? strtoull(at + 1, &at, 16) : 0;

		if (strncmp(at, " r-xp", strlen(" r-xp")) != 0 || !strstr(at, " (deleted)"))
			continue;
		snprintf(link, sizeof(link), "map_files/%" PRIx64 "-%" PRIx64, start, end);
		keep(kept, pid, link);
	}
	buffer_free(&maps);
}

void kept_files_release(struct kept_files *kept, int64_t pid)
{
	struct holder *holder;

	pthread_mutex_lock(&kept->lock);
	holder = find_holder(kept, pid);
	if (holder)
		remove_holder(kept, holder);
	pthread_mutex_unlock(&kept->lock);
}

void kept_files_sweep(struct kept_files *kept)
{
	struct holder *holder, *next;

	pthread_mutex_lock(&kept->lock);
	HASH_ITER (hh, kept->holders, holder, next)
		if (kept->sample - holder->sample >= UNNOTED_SAMPLES &&
		    boot_ns() - holder->noted_ns > UNNOTED_NS)
			remove_holder(kept, holder);
	kept->sample++;
	pthread_mutex_unlock(&kept->lock);
}

int kept_files_fd(struct kept_files *kept, size_t slot)
{
	int fd;

	if (!kept)
		return -1;
	pthread_mutex_lock(&kept->lock);
	fd = kept->at[slot].holders ? kept->at[slot].fd : -1;
	pthread_mutex_unlock(&kept->lock);
	return fd;
}
