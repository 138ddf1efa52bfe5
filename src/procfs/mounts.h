/* SPDX-License-Identifier: MIT */
/* /proc/self/mounts, and mountinfo. */
#pragma once

#include "base/base.h"

struct mounts {
	bool cgroup_v1;
	bool cgroup_v2;
	bool hidepid;	  /* of /proc */
	int64_t proc_gid; /* the group that is exempt from that */
};

/* Cuts `text` up. */
struct mounts mounts_parse(char *text);

/* A line of /proc/PID/mountinfo. */
struct mount_line {
	int64_t device;	   /* in the kernel's own encoding */
	const char *root;  /* the folder of that file system... */
	const char *place; /* ...and where it is mounted */
	const char *type;
	const char *options; /* the file system's own */
};

/* Takes the next from *text, which it cuts up. Returns false at the end. */
bool mounts_next_line(char **text, struct mount_line *mount);
