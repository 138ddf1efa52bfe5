/* SPDX-License-Identifier: MIT */
/* /proc/PID/cgroup, and a cgroup's memory.stat, in both versions. */
#pragma once

#include "base/base.h"

/* Whether a list with commas, of controllers or of mount options, has "memory". */
bool cgroup_lists_memory(const char *list);

/*
 * The process's path in cgroup v2 or, with `v1_memory`, in v1's memory controller. It is cut out of
 * `text` in place. NULL if there is none.
 */
char *cgroup_parse_path(char *text, bool v1_memory);

/* The clean page cache and the slab that the kernel can drop to make room. */
int64_t cgroup_parse_reclaimable_kb(const char *stat, bool v1);
