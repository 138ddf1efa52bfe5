// SPDX-License-Identifier: MIT
#include "fuzz.h"

#include "view/maps.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size), *rest = text, *line;
	const struct region_filter all = { 0 };
	struct smaps halves[2] = { 0 };
	struct changes changes;

	while ((line = strsep(&rest, "\n")))
		smaps_parse_line(&halves[(size_t)(line - text) > size / 2], line);
	for (enum grouping grouping = BY_MAPPING; grouping <= BY_FILE; grouping++) {
		struct regions regions = regions_group(halves, &all, grouping);

		assert(regions_total(&regions).mappings == (int64_t)halves->count);
		maps_print_overview(&regions, UNKNOWN, stdout);
		maps_print_perms(&regions, stdout);
		maps_json(&regions, grouping, UNKNOWN, stdout);
		free(regions.at);
	}
	changes = regions_diff(&halves[0], &halves[1], &all);
	maps_print_diff(&changes, UNKNOWN, stdout);
	free(changes.at);
	smaps_free(&halves[0]);
	smaps_free(&halves[1]);
	free(text);
	return 0;
}
