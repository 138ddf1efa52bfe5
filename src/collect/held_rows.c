// SPDX-License-Identifier: MIT
#include "collect/held_rows.h"

#include <stdlib.h>

#include "model/columns.h"

int held_rows_add(void *context, const struct row *row)
{
	struct held_rows *held = context;
	struct row *copy;

	held->at = grow_array(held->at, held->count, sizeof(*row));
	copy = &held->at[held->count++];
	*copy = *row;
	for (const struct column *column = columns; column < columns + column_count; column++)
		if (column->type == COLUMN_TEXT && *column_text(column, copy))
			*column_text(column, copy) = xstrdup(*column_text(column, copy));
	return 0;
}

void held_rows_free(struct held_rows *held)
{
	for (const struct row *row = held->at; held->count; held->count--, row++)
		for (const struct column *column = columns; column < columns + column_count;
		     column++)
			if (column->type == COLUMN_TEXT)
				free((char *)*column_text(column, row));
	free(held->at);
	held->at = NULL;
}
