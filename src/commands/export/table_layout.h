/* SPDX-License-Identifier: MIT */
/* Which table of `export --format tables` a row goes to, and which columns that table has. */
#pragma once

#include <stdio.h>

#include "model/columns.h"
#include "model/row_kinds.h"

#define MAX_TABLE_CELLS 128

/* Every table begins with Host and Service, which are not among `columns`. */
struct table_layout {
	const char *name;
	const struct column *columns[MAX_TABLE_CELLS];
	size_t count;
};

/* False for a kind that has no table of its own. All marks go to that of ROW_START. */
bool table_layout_of(struct table_layout *layout, enum row_kind kind);

enum database {
	DATABASE_SQLITE,
	DATABASE_DUCKDB,
	DATABASES,
};

/* The SQL that makes the table, with its types, from its CSV. */
void table_layout_write_loader(const struct table_layout *layout, enum database database,
			       FILE *out);
