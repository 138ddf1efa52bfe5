/* SPDX-License-Identifier: MIT */
/* Which column each cell of a line belongs to. */
#pragma once

#include "csv/read/cells.h"

struct layout {
	char separator;
	bool spaced; /* a blank follows each separator */
	bool extended;
	bool has_cpu;	  /* the original's version 1.0.1 had no CPU columns */
	bool as_original; /* the original's columns, in its order */
	uint64_t lacks;	  /* bits of Measured that need a column which this layout lacks */
	size_t count;
	const struct column *columns[MAX_CELLS]; /* NULL for one that this release does not know */
};

/* Whether the line is a header. If it is one but cannot be used, `problem` says why. */
bool layout_from_header(struct layout *layout, char *line, char *problem, size_t size);

/* The index of the cell that holds this member of struct row; `count` if none does. */
size_t layout_cell(const struct layout *layout, size_t offset);
