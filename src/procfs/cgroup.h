/* SPDX-License-Identifier: MIT */
/* /proc/PID/cgroup, and those of a cgroup's files that are not plain numbers, in both versions. */
#pragma once

#include "base/base.h"

/* Whether a list with commas, of controllers or of mount options, has that controller. */
bool cgroup_lists(const char *list, const char *controller);

/*
 * The process's path in that controller of cgroup v1 or, with NULL, in v2. It is cut out of `text`
 * in place. NULL if there is none.
 */
char *cgroup_parse_path(char *text, const char *v1_controller);

/* A file that holds one limit. UNKNOWN if it is "max", or the -1 or very large number of v1. */
int64_t cgroup_parse_limit(const char *text);

/*
 * In the files about I/O, each line begins with a device, such as "254:0". This gives the number
 * after `key` in that device's lines: "wbps=" in v2, or in v1 "Write " or "".
 */
int64_t cgroup_parse_of_device(const char *text, const char *device, const char *key);

/* The clean page cache and the slab that the kernel can drop to make room. */
int64_t cgroup_parse_reclaimable_kb(const char *stat, bool v1);
