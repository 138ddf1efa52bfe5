// SPDX-License-Identifier: MIT
/* A kind of resource that only extend.bats adds. Each line of the file `toys` is "NAME BYTES". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collect/resources/readers.h"

static void *open_toys(void)
{
	return NULL;
}

static int read_toys(void *state, const struct resource_sample *sample)
{
	FILE *file = fopen("toys", "re");
	char line[64];
	int err = 0;

	while (file && !err && fgets(line, sizeof(line), file)) {
		struct row row = sample->blank;
		char *rest = line;

		row.toy_name = strsep(&rest, " ");
		row.read_bytes = strtoll(rest, NULL, 10);
		err = sample->take(sample->context, &row);
	}
	if (file)
		fclose(file);
	return err;
}

const struct resource_reader toy_reader = { ROW_TOY, open_toys, read_toys, free };
