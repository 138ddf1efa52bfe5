/* SPDX-License-Identifier: MIT */
/* One line as cells, and one cell as a value. */
#pragma once

#include "model/columns.h"

#define MAX_CELLS 256

struct cell {
	char *text; /* not terminated, and without its outer quotes */
	uint32_t length;
	bool quoted;
	int64_t number; /* its value if it is a short run of digits, as most are; else -1 */
};

struct cells {
	size_t count;
	bool bad_quotes; /* malformed quotes were read as ordinary characters */
	struct cell at[MAX_CELLS];
};

/* Does not modify the line. Cells past MAX_CELLS are ignored. */
void cells_split(struct cells *cells, char *line, char separator);

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline struct cell cell_trim(struct cell cell)
{
	while (cell.length && is_blank(cell.text[cell.length - 1]))
		cell.length--;
	for (; cell.length && is_blank(*cell.text); cell.length--)
		cell.text++;
	return cell;
}

/* Terminates the text and undoes doubled quotes, in place. */
char *cell_string(struct cell cell);

/*
 * Stores each cell in its column of `row`, unless that column is NULL. Returns NULL, or what was
 * expected in cell number *bad.
 */
const char *cells_read(const struct cells *cells, const struct column *const *order,
		       struct row *row, size_t *bad);
