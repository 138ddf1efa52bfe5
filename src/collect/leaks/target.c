// SPDX-License-Identifier: MIT
#include "collect/leaks/target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "procfs/stat.h"
#include "stacks/files.h"

#define END_SHARE 5 /* the first fifth of the readings is compared with the last */

static int open_in_proc(int64_t pid, const char *name)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%" PRId64 "/%s", pid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 ? fd : errno == ENOENT ? -ESRCH : -errno;
}

int target_open(struct target *target, int64_t pid)
{
	int exit_fd = (int)syscall(SYS_pidfd_open, (pid_t)pid, 0);

	*target = (struct target){ pid, .exit_fd = exit_fd < 0 ? -errno : exit_fd };
	target->memory_fd = open_in_proc(pid, "mem");
	target->pagemap_fd = open_in_proc(pid, "pagemap");
	return MIN(target->exit_fd, 0) ?: MIN(target->memory_fd, 0) ?: target_read_maps(target);
}

void target_close(struct target *target)
{
	const int fds[] = { target->exit_fd, target->memory_fd, target->pagemap_fd };

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	smaps_free(&target->maps);
}

int target_read_maps(struct target *target)
{
	struct buffer text = { 0 };
	int err = buffer_read_file(&text, "/proc/%" PRId64 "/maps", target->pid);

	if (!err && !text.length)
		err = -ESRCH;
	if (!err) {
		smaps_free(&target->maps);
		target->maps = (struct smaps){ 0 };
	}
	for (char *rest = text.data; !err && rest;)
		err = smaps_parse_line(&target->maps, strsep(&rest, "\n"));
	buffer_free(&text);
	return err;
}

const struct smaps_entry *target_mapping_at(const struct target *target, uint64_t address)
{
	for (size_t i = 0; i < target->maps.count; i++)
		if (address >= target->maps.mappings[i].start &&
		    address < target->maps.mappings[i].end)
			return &target->maps.mappings[i];
	return NULL;
}

bool mapping_is_code(const struct smaps_entry *mapping)
{
	return strcmp(mapping->perms + 1, "-xp") == 0 && !mapping_is_anonymous(mapping);
}

int target_open_file(const struct target *target, const struct smaps_entry *mapping)
{
	char link[80];
	int fd;

	snprintf(link, sizeof(link), "/proc/%" PRId64 "/map_files/%" PRIx64 "-%" PRIx64,
		 target->pid, mapping->start, mapping->end);
	errno = ENOENT;
	fd = files_open_regular(link);
	return fd < 0 ? -errno : fd;
}

bool target_read(const struct target *target, uint64_t address, void *to, size_t bytes)
{
	return pread(target->memory_fd, to, bytes, (off_t)address) == (ssize_t)bytes;
}

int64_t *target_list_threads(const struct target *target, size_t *count)
{
	const struct dirent *entry;
	int64_t *tids = NULL;
	char path[32];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%" PRId64 "/task", target->pid);
	*count = 0;
	folder = opendir(path);
	while (folder && (entry = readdir(folder))) {
		tids = grow_array(tids, *count, sizeof(*tids));
		tids[*count] = number_parse(entry->d_name, 0);
		*count += known(tids[*count]);
	}
	if (folder)
		closedir(folder);
	return tids;
}

bool target_status_has(const struct target *target, const char *key, const char *word)
{
	struct buffer text = { 0 };
	bool found = false;
	size_t count;
	int64_t *tids = target_list_threads(target, &count);

	while (count-- && !found) {
		int err = buffer_read_file(&text, "/proc/%" PRId64 "/status", tids[count]);

		for (char *rest = text.data, *line; !err && (line = strsep(&rest, "\n"));)
			found |= strncmp(line, key, strlen(key)) == 0 && strstr(line, word);
	}
	buffer_free(&text);
	free(tids);
	return found;
}

void memory_history_add(struct memory_history *history, const struct target *target)
{
	struct process_status status;
	struct buffer text = { 0 };
	clockid_t cpu_clock;

	if (!buffer_read_file(&text, "/proc/%" PRId64 "/status", target->pid) &&
	    !stat_parse_status(text.data, &status) && known(status.anonymous) &&
	    !clock_getcpuclockid((pid_t)target->pid, &cpu_clock)) {
		history->at = grow_array(history->at, history->count, sizeof(*history->at));
		history->at[history->count++] =
			(struct memory_use){ clock_ns(CLOCK_MONOTONIC),
					     add_known(add_known(status.anonymous, status.shmem),
						       status.swap),
					     status.vss, MAX(clock_ns(cpu_clock), 0) };
	}
	buffer_free(&text);
}

static struct memory_use lowest(const struct memory_use *readings, size_t count)
{
	struct memory_use low = *readings;

	while (count--) {
		low.kb = MIN(low.kb, readings[count].kb);
		low.vss_kb = MIN(low.vss_kb, readings[count].vss_kb);
	}
	return low;
}

struct growth_rate memory_history_growth(const struct memory_history *history)
{
	size_t at_end = MAX(history->count / END_SHARE, 1);
	struct memory_use first, last;
	double per_kb;

	if (history->count < 2)
		return (struct growth_rate){ 0 };
	first = lowest(history->at, at_end);
	last = lowest(history->at + history->count - at_end, at_end);
	per_kb = 1024.0 * NS_PER_S / (double)(last.at_ns - first.at_ns);
	return (struct growth_rate){ (double)growth_of(first.kb, last.kb) * per_kb,
				     (double)growth_of(first.vss_kb, last.vss_kb) * per_kb };
}
