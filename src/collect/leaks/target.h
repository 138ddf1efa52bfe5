/* SPDX-License-Identifier: MIT */
/* The process whose leak is traced: its code, its memory, and how much of that it uses. */
#pragma once

#include "base/buffer.h"
#include "procfs/smaps.h"

struct target {
	int64_t pid;
	int exit_fd; /* readable once it has ended */
	int memory_fd;
	int pagemap_fd;
	struct smaps maps;
};

/* -ESRCH if there is no such process. Close it either way. */
int target_open(struct target *target, int64_t pid);
void target_close(struct target *target);

/* Can wait for as long as the process hangs, so never call it while a probe is attached. */
int target_read_maps(struct target *target);

/* NULL if nothing was mapped there. */
const struct smaps_entry *target_mapping_at(const struct target *target, uint64_t address);

bool mapping_is_code(const struct smaps_entry *mapping);

/* The very file that is mapped, even if it was deleted or is in a container; or a negative errno.
 */
int target_open_file(const struct target *target, const struct smaps_entry *mapping);

/* Whether it could all be read. Like target_read_maps(), it can wait. */
bool target_read(const struct target *target, uint64_t address, void *to, size_t bytes);

/* Whether the status file of any of its threads has a line that begins with `key` and holds `word`.
 */
bool target_status_has(const struct target *target, const char *key, const char *word);

/* The caller frees the TIDs. */
int64_t *target_list_threads(const struct target *target, size_t *count);

/* The kernel's counters, which can be read without waiting for the process. */
struct memory_use {
	int64_t at_ns; /* CLOCK_MONOTONIC */
	int64_t kb;    /* anonymous, shared and in swap */
	int64_t vss_kb;
	int64_t cpu_ns;
};

/* Readings over time. All zeroes is empty; free `at`. */
struct memory_history {
	struct memory_use *at;
	size_t count;
};

/* Adds a reading, unless the process has ended. */
void memory_history_add(struct memory_history *history, const struct target *target);

/* Both are bytes a second, and never below 0. */
struct growth_rate {
	double memory;
	double addresses;
};

/* From the lowest of the first readings to the lowest of the last, so that a peak is no growth. */
struct growth_rate memory_history_growth(const struct memory_history *history);
