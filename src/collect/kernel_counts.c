// SPDX-License-Identifier: MIT
#include "collect/kernel_counts.h"

#include "base/buffer.h"
#include "base/number.h"

/* The number that follows `key` in the file. */
static int64_t read_number(const char *path, const char *key)
{
	struct buffer file = { 0 };
	const char *at = buffer_read_file(&file, "%s", path) ? NULL : strstr(file.data, key);
	int64_t number = at ? number_scan(&(const char *){ at + strlen(key) }) : UNKNOWN;

	buffer_free(&file);
	return number;
}

int64_t kernel_taint(void)
{
	return read_number("/proc/sys/kernel/tainted", "");
}

int64_t kernel_count(enum report_count count)
{
	return read_number(
		count == COUNT_OOPSES ? "/sys/kernel/oops_count" : "/sys/kernel/warn_count", "");
}

int64_t kernel_oom_kills(void)
{
	return read_number("/proc/vmstat", "\noom_kill ");
}
