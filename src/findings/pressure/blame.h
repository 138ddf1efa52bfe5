/* SPDX-License-Identifier: MIT */
/* Who had a part in a shortage. A program is named only for a real share. */
#pragma once

#include "findings/limits/limits.h"
#include "findings/pressure/period.h"

/* All point into the period, and may be NULL. */
struct blame {
	const struct program_use *user;	  /* used the CPUs, held the memory, or did the I/O */
	const struct program_use *waiter; /* for a CPU */
	const struct disk_use *disk;
	bool is_outside; /* the recorded processes account for under half of the load */
};

/* One that a quota in `limits` held back was not waiting for the machine. */
struct blame blame_for_cpu(const struct period *period, const struct limits *limits);
struct blame blame_for_memory(const struct period *period);
struct blame blame_for_io(const struct period *period);
