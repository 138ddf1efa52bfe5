/* SPDX-License-Identifier: MIT */
/* Which column each cell of a line belongs to. */
#pragma once

#include "csv/cells.h"

struct layout {
	char separator;
	bool spaced; /* a blank follows each separator */
	bool extended;
	bool as_original; /* the default columns, in their order */
	size_t count;
	const struct column *columns[MAX_CELLS]; /* NULL for one that this release does not know */
};

/* Whether the line is a header. If it is one but cannot be used, `problem` says why. */
bool layout_from_header(struct layout *layout, char *line, char *problem, size_t size);

/*
 * The original gossip copies smaps_rollup by position and quotes nothing, so a row may have more
 * cells than its header. Makes them one for each column of the layout that is returned, or NULL.
 */
const struct layout *layout_fit_original(struct cells *cells);
