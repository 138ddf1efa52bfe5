// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "commands/maps/print.h"
#include "text/json.h"

static void write_sizes(struct json *json, const struct region *region)
{
	const struct map_sizes *kb = &region->kb;

	json_integer(json, "count", region->mappings);
	json_integer(json, "size_kb", kb->size);
	json_integer(json, "rss_kb", kb->rss);
	json_integer(json, "pss_kb", kb->pss);
	json_integer(json, "shared_clean_kb", kb->shared_clean);
	json_integer(json, "shared_dirty_kb", kb->shared_dirty);
	json_integer(json, "private_clean_kb", kb->private_clean);
	json_integer(json, "private_dirty_kb", kb->private_dirty);
	json_integer(json, "anonymous_kb", kb->anonymous);
	json_integer(json, "swap_kb", kb->swap);
	json_integer(json, "hugetlb_kb", map_sizes_hugetlb(kb));
}

static void write_sum(struct json *json, const char *key, const struct region *region)
{
	json_open(json, key, '{');
	write_sizes(json, region);
	json_close(json, '}');
}

static void write_identity(struct json *json, const struct region *region, bool named)
{
	char start[24];

	snprintf(start, sizeof(start), "0x%" PRIx64, region->start);
	json_text(json, "name", named ? region->name : NULL);
	json_text(json, "perms", *region->perms ? region->perms : NULL);
	json_text(json, "start", start);
	json_bool(json, "file_backed", !region->anonymous);
}

void maps_json(const struct regions *regions, enum grouping grouping, int64_t top, FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };
	const struct region total = regions_total(regions);

	json_open(&json, NULL, '{');
	write_sum(&json, "total", &total);
	json_open(&json, "mappings", '[');
	for (size_t i = 0; i < regions->count && (!known(top) || i < (size_t)top); i++) {
		json_open(&json, NULL, '{');
		write_identity(&json, &regions->at[i], grouping != BY_PERMS);
		write_sizes(&json, &regions->at[i]);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

static void write_change(struct json *json, const struct change *change)
{
	json_integer(json, "grew_kb", change_used_kb(change));
	json_integer(json, "size_grew_kb", change_size_kb(change));
	write_sum(json, "before", &change->before);
	write_sum(json, "after", &change->after);
}

void maps_json_diff(const struct changes *changes, int64_t top, FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };

	json_open(&json, NULL, '{');
	write_change(&json, &changes->total);
	json_open(&json, "changes", '[');
	for (size_t i = 0; i < changes->count && (!known(top) || i < (size_t)top); i++) {
		json_open(&json, NULL, '{');
		write_identity(&json, change_region(&changes->at[i]), true);
		write_change(&json, &changes->at[i]);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}
