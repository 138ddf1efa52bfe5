// SPDX-License-Identifier: MIT
#include "commands/maps/regions.h"

#include <stdlib.h>
#include <string.h>

struct region region_empty(void)
{
	struct region region = { .name = "" };

	map_sizes_clear(&region.kb);
	return region;
}

void region_add(struct region *region, const struct smaps_entry *mapping)
{
	if (!region->mappings++) {
		*region = (struct region){ mapping->name,  "", mapping_is_anonymous(mapping),
					   mapping->start, 1,  mapping->kb };
		memcpy(region->perms, mapping->perms, sizeof(region->perms));
		return;
	}
	if (strcmp(region->perms, mapping->perms) != 0)
		*region->perms = '\0';
	region->start = MIN(region->start, mapping->start);
	map_sizes_add(&region->kb, &mapping->kb);
}

static bool is_chosen(const struct region_filter *filter, const struct smaps_entry *mapping)
{
	return mapping->kb.size >= filter->min_kb &&
	       (!filter->anonymous || mapping_is_anonymous(mapping));
}

static int compare_kinds(const void *a, const void *b, void *grouping)
{
	const struct smaps_entry *first = *(const struct smaps_entry *const *)a;
	const struct smaps_entry *second = *(const struct smaps_entry *const *)b;

	if (*(enum grouping *)grouping == BY_FILE)
		return strcmp(first->name, second->name);
	if (mapping_is_anonymous(first) != mapping_is_anonymous(second))
		return mapping_is_anonymous(first) ? 1 : -1;
	return strcmp(first->perms, second->perms);
}

static int compare_sizes(const void *a, const void *b)
{
	const struct region *first = a, *second = b;
	int order = descending(first->kb.size, second->kb.size);

	return order ? order : (first->start > second->start) - (first->start < second->start);
}

static int compare_use(const void *a, const void *b)
{
	int order = descending(map_sizes_used(&((const struct region *)a)->kb),
			       map_sizes_used(&((const struct region *)b)->kb));

	return order ? order : compare_sizes(a, b);
}

struct regions regions_group(const struct smaps *smaps, const struct region_filter *filter,
			     enum grouping grouping)
{
	const struct smaps_entry **chosen = xcalloc(smaps->count, sizeof(void *));
	struct regions regions = { xcalloc(smaps->count, sizeof(struct region)), 0 };
	size_t count = 0;

	for (size_t i = 0; i < smaps->count; i++)
		if (is_chosen(filter, &smaps->mappings[i]))
			chosen[count++] = &smaps->mappings[i];
	if (grouping != BY_MAPPING)
		qsort_r(chosen, count, sizeof(void *), compare_kinds, &grouping);
	for (size_t i = 0; i < count; i++) {
		regions.count += !i || grouping == BY_MAPPING ||
				 compare_kinds(&chosen[i - 1], &chosen[i], &grouping) != 0;
		region_add(&regions.at[regions.count - 1], chosen[i]);
	}
	free(chosen);
	qsort(regions.at, regions.count, sizeof(*regions.at), compare_use);
	return regions;
}

void regions_sort_by_size(struct regions *regions)
{
	qsort(regions->at, regions->count, sizeof(*regions->at), compare_sizes);
}

struct region regions_total(const struct regions *regions)
{
	struct region total = region_empty();

	if (!regions->count)
		total.kb = (struct map_sizes){ 0 };
	for (size_t i = 0; i < regions->count; i++) {
		total.mappings += regions->at[i].mappings;
		map_sizes_add(&total.kb, &regions->at[i].kb);
	}
	return total;
}
