// SPDX-License-Identifier: MIT
#include "procfs/counters.h"

#include <string.h>

#include "base/number.h"
#include "procfs/fields.h"

struct thread_io counters_parse_io(const char *text)
{
	static const struct field fields[] = {
		COUNT_FIELD("read_bytes", struct thread_io, read_bytes),
		COUNT_FIELD("write_bytes", struct thread_io, write_bytes),
	};
	struct thread_io io;

	fields_parse(&(struct field_table){ fields, ARRAY_SIZE(fields) }, text, &io);
	return io;
}

struct schedstat counters_parse_schedstat(const char *text)
{
	struct schedstat stat = { number_scan(&text), UNKNOWN };

	if (*text++ == ' ')
		stat.wait_ns = number_scan(&text);
	return stat;
}

struct meminfo counters_parse_meminfo(const char *text)
{
	static const struct field fields[] = {
		FIELD("MemTotal", struct meminfo, total),
		FIELD("MemAvailable", struct meminfo, available),
		FIELD("SwapTotal", struct meminfo, swap_total),
		FIELD("SwapFree", struct meminfo, swap_free),
		FIELD("Shmem", struct meminfo, shmem),
		FIELD("SUnreclaim", struct meminfo, slab_unreclaimable),
		FIELD("PageTables", struct meminfo, page_tables),
		FIELD("VmallocUsed", struct meminfo, vmalloc_used),
	};
	struct meminfo info;

	fields_parse(&(struct field_table){ fields, ARRAY_SIZE(fields) }, text, &info);
	return info;
}

int64_t counters_parse_line(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = text; (at = strstr(at, key)); at += length) {
		if ((at > text && at[-1] != '\n') || at[length] != ' ')
			continue;
		at += length + strspn(at + length, " ");
		return number_scan(&at);
	}
	return UNKNOWN;
}

int64_t counters_parse_pressure(const char *text)
{
	static const char key[] = " total=";
	const char *total = strstr(text, key);

	if (strncmp(text, "some ", 5) != 0 || !total)
		return UNKNOWN;
	total += strlen(key);
	return number_scan(&total);
}
