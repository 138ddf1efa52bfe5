/* SPDX-License-Identifier: MIT */
/* The programs whose memory was estimated in some rows, and not read from smaps_rollup. */
#pragma once

#include "model/row.h"

#define MAX_ESTIMATED 8

/* All zeroes is empty. */
struct estimated {
	char programs[MAX_ESTIMATED][64];
	size_t count;
	bool more;
};

void estimated_add(struct estimated *estimated, const struct row *row);
