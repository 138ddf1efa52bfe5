// SPDX-License-Identifier: MIT
#include "model/columns.h"

#include <string.h>
#include <strings.h>

const struct column columns[] = {
#define COLUMN(type, unit, name, member, choices, help) \
	{ name, unit, help, offsetof(struct row, member), COLUMN_##type, choices },
#define ROLLUP(name, member, help) COLUMN(INTEGER, "kB", name, memory.member, NULL, help)
#include "model/columns.def"
};

const size_t column_count = ARRAY_SIZE(columns);

_Static_assert(offsetof(struct row, derived) == ARRAY_SIZE(columns) * sizeof(int64_t),
	       "each member of struct rollup has a column");

const struct column *column_find(const char *name, size_t length)
{
	for (size_t i = 0; i < column_count; i++)
		if (strlen(columns[i].name) == length &&
		    strncasecmp(columns[i].name, name, length) == 0)
			return &columns[i];
	return NULL;
}
