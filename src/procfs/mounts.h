/* SPDX-License-Identifier: MIT */
/* /proc/self/mounts, and mountinfo. */
#pragma once

#include "base/base.h"

#define MINOR_BITS 20 /* of a device's number in the kernel */

struct mounts {
	bool cgroup_v1;
	bool cgroup_v2;
	bool hidepid;	  /* of /proc */
	int64_t proc_gid; /* the group that is exempt from hidepid */
};

/* Parses /proc/self/mounts. Modifies `text`. */
struct mounts mounts_parse(char *text);

/* A line of /proc/PID/mountinfo. */
struct mount_line {
	int64_t device;	   /* in the kernel's own encoding */
	const char *root;  /* the folder of the file system that is mounted */
	const char *place; /* the mount point */
	const char *type;
	const char *source;
	const char *options; /* the file system's own */
};

/* Parses the next line of *text, which it modifies. Returns false at the end. */
bool mounts_next_line(char **text, struct mount_line *mount);
