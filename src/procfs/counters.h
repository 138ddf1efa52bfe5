/* SPDX-License-Identifier: MIT */
/* A thread's io and schedstat, /proc/meminfo, the files in /proc/pressure, and their like. */
#pragma once

#include "base/base.h"

/* Whatever a file lacks is UNKNOWN. */

struct thread_io {
	int64_t read_bytes;
	int64_t write_bytes;
};

struct schedstat {
	int64_t runtime_ns;
	int64_t wait_ns;
};

/* All in kB. */
struct meminfo {
	int64_t total;
	int64_t available;
	int64_t swap_total;
	int64_t swap_free;
	int64_t slab_unreclaimable;
	int64_t shmem;
	int64_t vmalloc_used;
	int64_t page_tables;
};

struct thread_io counters_parse_io(const char *text);
struct schedstat counters_parse_schedstat(const char *text);
struct meminfo counters_parse_meminfo(const char *text);

/* The number after `key`, in the line that begins with it: as in cpu.stat, or a process's limits.
 */
int64_t counters_parse_line(const char *text, const char *key);

/* The total of the "some" line, in microseconds. */
int64_t counters_parse_pressure(const char *text);
