/* SPDX-License-Identifier: MIT */
/* /proc/self/mounts. */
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
