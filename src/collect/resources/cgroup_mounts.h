/* SPDX-License-Identifier: MIT */
/* Where each controller's cgroups are mounted. Some can be in cgroup v1, and others in v2. */
#pragma once

#include <limits.h>

#include "base/base.h"

enum controller {
	CONTROLLER_CPU,
	CONTROLLER_MEMORY,
	CONTROLLER_PIDS,
	CONTROLLER_IO,
	CONTROLLERS,
};

struct cgroup_mount {
	const char *v1_name; /* NULL if the controller is in v2 */
	char *point;	     /* NULL if it is not mounted */
	char *root;	     /* the cgroup that is mounted there; empty for the topmost */
};

struct cgroup_mounts {
	struct cgroup_mount of[CONTROLLERS];
};

void cgroup_mounts_find(struct cgroup_mounts *mounts);
void cgroup_mounts_free(struct cgroup_mounts *mounts);

/* The folder of a path from /proc/PID/cgroup. False if the path is NULL, or not below the mount. */
bool cgroup_folder(const struct cgroup_mount *mount, const char *path, char folder[PATH_MAX]);
