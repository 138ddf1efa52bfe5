/* SPDX-License-Identifier: MIT */
/* Writes a source in the Trace Event format, row by row. */
#pragma once

#include <stdio.h>

#include "base/base.h"
#include "model/filter.h"
#include "model/source.h"

/*
 * A track for each process would make thousands, so lives that do not overlap share a track,
 * called a lane. All zeroes is empty.
 */
struct lanes {
	void *tree; /* for tsearch(), by when each lane falls free */
	size_t count;
};

/* Takes the lane that fell free last before `from_us`, or else a new one. Returns its number. */
size_t lanes_take(struct lanes *lanes, int64_t from_us, int64_t to_us);
void lanes_free(struct lanes *lanes);

/* Warns of the recording's problems. The JSON is well-formed even if the source fails midway. */
int trace_write(struct source *source, const struct filter *filter, FILE *out);
