/* SPDX-License-Identifier: MIT */
/* The programs whose memory cells were estimated, and not walked, in some of their rows. */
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
