// SPDX-License-Identifier: MIT
#include "csv/rotation.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The new file grows to a tenth of the limit, and by its last sample a little more. */
#define KEPT_PERCENT 85

#define for_each_path(path, rotation)                       \
	for (const char *const *(path) = (rotation)->paths; \
	     (path) < (rotation)->paths + ARRAY_SIZE((rotation)->paths) && *(path); (path)++)

struct part_name rotation_part_name(const char *path, int number)
{
	struct part_name name;

	snprintf(name.text, sizeof(name.text), number ? "%s.%d" : "%s", path, number);
	return name;
}

/* UNKNOWN if there is no such part. */
static int64_t size_of(const char *path, int number)
{
	struct stat status;

	return lstat(rotation_part_name(path, number).text, &status) ? UNKNOWN : status.st_size;
}

int rotation_count(const char *path)
{
	int count = 0;

	while (known(size_of(path, count)))
		count++;
	return count;
}

static int64_t size_together(const struct rotation *rotation, int number)
{
	int64_t bytes = UNKNOWN;

	for_each_path (path, rotation)
		bytes = add_known(bytes, size_of(*path, number));
	return bytes;
}

int64_t rotation_older_bytes(const struct rotation *rotation)
{
	int64_t total = 0, bytes;

	for (int number = 1; known(bytes = size_together(rotation, number)); number++)
		total += bytes;
	return total;
}

static int delete_together(const struct rotation *rotation, int number)
{
	for_each_path (path, rotation)
		if (unlink(rotation_part_name(*path, number).text) && errno != ENOENT)
			return -errno;
	return 0;
}

static int renumber(const char *path)
{
	for (int number = rotation_count(path); number; number--)
		if (rename(rotation_part_name(path, number - 1).text,
			   rotation_part_name(path, number).text))
			return -errno;
	return 0;
}

int rotation_make_room(const struct rotation *rotation, int64_t limit_bytes)
{
	int64_t total = MAX(size_together(rotation, 0), 0), bytes;
	int deleted = 0, err = 0;

	for (int number = 1; !err && known(bytes = size_together(rotation, number)); number++) {
		total += bytes;
		if (total > limit_bytes / 100 * KEPT_PERCENT) {
			err = delete_together(rotation, number);
			deleted++;
		}
	}
	for_each_path (path, rotation)
		err = err ? err : renumber(*path);
	return err ? err : deleted;
}

bool rotation_delete_oldest(const struct rotation *rotation)
{
	int oldest = 1;

	while (known(size_together(rotation, oldest + 1)))
		oldest++;
	return oldest > 1 && !delete_together(rotation, oldest);
}

int rotation_rename(const char *from, const char *to)
{
	int count = rotation_count(from), replaced = rotation_count(to);

	for (int number = 0; number < MAX(count, replaced); number++) {
		const struct part_name name = rotation_part_name(to, number);

		if (number < count ? rename(rotation_part_name(from, number).text, name.text)
				   : unlink(name.text))
			return -errno;
	}
	return 0;
}
