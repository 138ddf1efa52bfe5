/* SPDX-License-Identifier: MIT */
/* What the collector allows a snapshot of one process. */
#pragma once

#include <sys/types.h>

/* smaps, smaps_rollup and numa_maps each walk the process's page tables. */
enum snapshot_walks {
	SNAPSHOT_LATER,
	SNAPSHOT_ONE_WALK,
	SNAPSHOT_WHOLE,
};

struct snapshot_permit {
	enum snapshot_walks walks;
	pid_t tid; /* the thread whose /proc files show the memory */
};
