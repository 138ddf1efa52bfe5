// SPDX-License-Identifier: MIT
#include "procfs/cgroup.h"

#include <string.h>

#include "base/globs.h"
#include "base/number.h"

bool cgroup_lists_memory(const char *list)
{
	return globs_match("memory memory,* *,memory *,memory,* ", list);
}

/* Each line is ID:CONTROLLERS:PATH, and v2's has no controllers. */
char *cgroup_parse_path(char *text, bool v1_memory)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *id = strsep(&line, ":"), *controllers = strsep(&line, ":");

		if (line && (v1_memory ? cgroup_lists_memory(controllers) : strcmp(id, "0") == 0))
			return line;
	}
	return NULL;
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
