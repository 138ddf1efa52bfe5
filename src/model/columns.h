/* SPDX-License-Identifier: MIT */
/* The table of columns, made from columns.def, which the writer and the reader follow. */
#pragma once

#include "model/row.h"

#define DEFAULT_COLUMNS 26

enum column_type {
	COLUMN_INTEGER,
	COLUMN_TEXT,
	COLUMN_TICKS,	/* µs in the row; clock ticks in the file */
	COLUMN_SECONDS, /* µs in the row */
	COLUMN_SIGNAL,
	COLUMN_CHOICE,
	COLUMN_MEASURED, /* bits in the row; words in the file */
};

struct column {
	const char *name;
	const char *unit;
	const char *help;
	size_t offset;
	enum column_type type;
	const char *const *choices;
};

/* In the order of the file. */
extern const struct column columns[];
extern const size_t column_count;

/* Finds a column by name, in any letter case; NULL if there is none. */
const struct column *column_find(const char *name, size_t length);

static inline int64_t *column_number(const struct column *column, const struct row *row)
{
	return (int64_t *)((const char *)row + column->offset);
}

static inline const char **column_text(const struct column *column, const struct row *row)
{
	return (const char **)((const char *)row + column->offset);
}
