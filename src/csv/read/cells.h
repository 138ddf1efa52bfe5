/* SPDX-License-Identifier: MIT */
/* One line as cells, and one cell as a value. */
#pragma once

#include "model/columns.h"

#define MAX_CELLS 256
#define DENSE_CELLS 48 /* more than a row of the original gossip has, with commas in its Comm */

struct cell {
	char *text; /* not terminated, and without its outer quotes */
	uint32_t length;
	uint8_t index; /* its place in the line */
	bool quoted;
	int64_t number; /* its value if it is a short run of digits, as most are; else -1 */
};

/* Most cells of an extended row are empty, so after the first DENSE_CELLS those are not stored. */
struct cells {
	size_t count;
	size_t stored;
	bool bad_quotes; /* malformed quotes were read as ordinary characters */
	struct cell at[MAX_CELLS];
};

/* Does not modify the line. Cells past MAX_CELLS are ignored. */
void cells_split(struct cells *cells, char *line, char separator);

/* The cell with this index, stored or not. */
struct cell cells_at(const struct cells *cells, size_t index);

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
 * expected in cells->at[*bad].
 */
const char *cells_read(const struct cells *cells, const struct column *const *order,
		       struct row *row, size_t *bad);
