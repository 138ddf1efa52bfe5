/* SPDX-License-Identifier: MIT */
/* Aligned columns for a terminal. Cells are escaped here, so they may hold any name. */
#pragma once

#include <stdio.h>

#include "base/base.h"

#define MAX_TABLE_COLUMNS 31

/* Either initialise `alignments`, or add the columns one by one with table_column(). */
struct table {
	char alignments[MAX_TABLE_COLUMNS + 1]; /* a letter for each column: 'l' or 'r' */
	char **cells;
	size_t count;
	size_t chosen; /* the row to show in reverse, from 1; or 0 */
	int widths[MAX_TABLE_COLUMNS];
	bool begun; /* its heading has been printed */
};

void table_column(struct table *table, char alignment, const char *heading);

/* Cells fill the table row by row. The first row is the heading. */
void table_cell(struct table *table, const char *text);
/* Adds a cell for each column. */
void table_row(struct table *table, ...);

/* Prints the table, and frees it. */
void table_print(struct table *table, FILE *out);

/*
 * For a table too long to keep in memory. table_measure_row() widens the columns for the latest
 * row, and removes the row. table_flush() prints the rows so far, and empties the table.
 */
void table_measure_row(struct table *table);
void table_flush(struct table *table, FILE *out);

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_ALARM,
};

/* The escape sequence; empty unless `out` is a terminal and NO_COLOR is not set. */
const char *style(FILE *out, enum style wanted);
