/* SPDX-License-Identifier: MIT */
/* Aligned columns for a terminal. Cells are escaped here, so they may hold any name. */
#pragma once

#include <stdio.h>

#include "base/base.h"

struct table {
	const char *alignments; /* a letter for each column: 'l' or 'r' */
	char **cells;
	size_t count;
};

/* Adds a cell for each column. The first row is the heading. */
void table_row(struct table *table, ...);

/* Prints the table, and frees it. */
void table_print(struct table *table, FILE *out);

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_ALARM,
};

/* The escape sequence; empty unless `out` is a terminal and NO_COLOR is not set. */
const char *style(FILE *out, enum style wanted);
