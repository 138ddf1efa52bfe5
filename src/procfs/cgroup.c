// SPDX-License-Identifier: MIT
#include "procfs/cgroup.h"

#include <string.h>

#include "base/globs.h"
#include "base/number.h"

#define UNLIMITED (INT64_C(1) << 60)

bool cgroup_lists(const char *list, const char *controller)
{
	size_t length = strlen(controller);

	for (const char *at = list; (at = strstr(at, controller)); at += length)
		if ((at == list || at[-1] == ',') && strchr(",", at[length]))
			return true;
	return false;
}

/* Each line is ID:CONTROLLERS:PATH, and v2's has no controllers. */
char *cgroup_parse_path(char *text, const char *v1_controller)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *id = strsep(&line, ":"), *controllers = strsep(&line, ":");

		if (line && (v1_controller ? cgroup_lists(controllers, v1_controller)
					   : strcmp(id, "0") == 0))
			return line;
	}
	return NULL;
}

int64_t cgroup_parse_limit(const char *text)
{
	int64_t limit = number_scan(&text);

	return limit < UNLIMITED ? limit : UNKNOWN;
}

int64_t cgroup_parse_of_device(const char *text, const char *device, const char *key)
{
	size_t length = strlen(device);

	while (*text) {
		const char *end = strchrnul(text, '\n');

		if (strncmp(text, device, length) == 0 && text[length] == ' ') {
			const char *words = text + length + 1;
			const char *at = memmem(words, (size_t)(end - words), key, strlen(key));

			if (at)
				return cgroup_parse_limit(at + strlen(key));
		}
		text = end + (*end != '\0');
	}
	return UNKNOWN;
}

/* The sum of the lines "KEY BYTES" whose key is in the list. */
static int64_t sum_of(const char *stat, const char *keys)
{
	int64_t sum = 0;

	while (*stat) {
		size_t length = strcspn(stat, " \n");
		const char *value = stat + length + (stat[length] == ' ');

		if (globs_match_part(keys, stat, length))
			sum = add_known(sum, number_scan(&value));
		stat = strchrnul(value, '\n');
		stat += *stat != '\0';
	}
	return sum;
}

int64_t cgroup_parse_reclaimable_kb(const char *stat, bool v1)
{
	int64_t cached = sum_of(stat, v1 ? "total_active_file total_inactive_file "
					 : "active_file inactive_file slab_reclaimable ");
	int64_t unwritten =
		sum_of(stat, v1 ? "total_dirty total_writeback " : "file_dirty file_writeback ");

	return growth_of(unwritten, cached) / 1024;
}
