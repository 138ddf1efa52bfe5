// SPDX-License-Identifier: MIT
#include "fuzz.h"

#include "commands/maps/print.h"

static void show(const struct smaps *before, const struct smaps *after)
{
	const struct region_filter all = { 0 };
	struct changes changes = regions_diff(before, after, &all);

	for (enum grouping grouping = BY_MAPPING; grouping <= BY_FILE; grouping++) {
		struct regions regions = regions_group(before, &all, grouping);

		assert(regions_total(&regions).mappings == (int64_t)before->count);
		maps_print_overview(&regions, UNKNOWN, stdout);
		maps_print_perms(&regions, stdout);
		maps_json(&regions, grouping, UNKNOWN, stdout);
		free(regions.at);
	}
	maps_print_diff(&changes, UNKNOWN, stdout);
	free(changes.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size), *rest = text, *line;
	struct smaps halves[2] = { 0 };
	int err = 0;

	while (!err && (line = strsep(&rest, "\n")))
		err = smaps_parse_line(&halves[(size_t)(line - text) > size / 2], line);
	if (!err)
		show(&halves[0], &halves[1]);
	smaps_free(&halves[0]);
	smaps_free(&halves[1]);
	free(text);
	return 0;
}
