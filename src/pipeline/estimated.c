// SPDX-License-Identifier: MIT
#include "pipeline/estimated.h"

#include <stdio.h>
#include <string.h>

/* A small process that is Stale without an Age was not spared: it called exec during the sample. */
static bool was_spared(const struct row *row)
{
	return row->derived.spared ||
	       (row->stale > 0 && (known(row->age_us) || row->memory.rss >= LARGE_PROCESS_KB));
}

void estimated_add(struct estimated *estimated, const struct row *row)
{
	const size_t bytes = sizeof(*estimated->programs);

	if (!was_spared(row) || strcmp(row->comm, HELPER_COMM) == 0)
		return;
	for (size_t i = 0; i < estimated->count; i++)
		if (strncmp(estimated->programs[i], row_program(row), bytes - 1) == 0)
			return;
	if (estimated->count == MAX_ESTIMATED)
		estimated->more = true;
	else
		snprintf(estimated->programs[estimated->count++], bytes, "%s", row_program(row));
}
