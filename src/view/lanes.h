/* SPDX-License-Identifier: MIT */
/* A track for each process would make thousands. Lives that do not overlap share one: a lane. */
#pragma once

#include "base/base.h"

/* All zeroes is empty. */
struct lanes {
	void *tree; /* for tsearch(), by when each lane falls free */
	size_t count;
};

/* Takes the lane that fell free last before `from_us`, or else a new one. Returns its number. */
size_t lanes_take(struct lanes *lanes, int64_t from_us, int64_t to_us);
void lanes_free(struct lanes *lanes);
