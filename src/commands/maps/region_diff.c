// SPDX-License-Identifier: MIT
/*
 * Mappings that have a name are matched by it. Nameless ones are matched where their addresses
 * overlap, which follows growth in either direction, merges and splits. The nameless that overlap
 * nothing have moved, come or gone, and are summed by their permissions.
 */
#include "commands/maps/region_diff.h"

#include <stdlib.h>
#include <string.h>

struct piece {
	const struct smaps_entry *mapping;
	bool after;
	size_t cluster; /* of overlapping nameless mappings, from 1; else 0 */
};

static int compare_addresses(const void *a, const void *b)
{
	uint64_t first = ((const struct piece *)a)->mapping->start;
	uint64_t second = ((const struct piece *)b)->mapping->start;

	return (first > second) - (first < second);
}

/* Equal for the pieces of one change. */
static int compare_identities(const void *a, const void *b)
{
	const struct piece *first = a, *second = b;
	int order = strcmp(first->mapping->name, second->mapping->name);

	if (!order)
		order = (first->cluster > second->cluster) - (first->cluster < second->cluster);
	if (order || first->cluster || *first->mapping->name)
		return order;
	return strcmp(first->mapping->perms, second->mapping->perms);
}

/* The mappings of one smaps never overlap, so an overlap is between the old and the new. */
static void find_clusters(struct piece *pieces, size_t count)
{
	struct piece *furthest = NULL; /* the nameless mapping that ends highest so far */

	qsort(pieces, count, sizeof(*pieces), compare_addresses);
	for (size_t i = 0; i < count; i++) {
		struct piece *piece = &pieces[i];

		if (*piece->mapping->name)
			continue;
		if (furthest && piece->mapping->start < furthest->mapping->end) {
			if (!furthest->cluster)
				furthest->cluster = i;
			piece->cluster = furthest->cluster;
		}
		if (!furthest || piece->mapping->end > furthest->mapping->end)
			furthest = piece;
	}
}

static int compare_changes(const void *a, const void *b)
{
	int order = descending(change_used_kb(a), change_used_kb(b));

	return order ? order : descending(change_size_kb(a), change_size_kb(b));
}

/* Filters whole changes, so that a region that grew past --min is compared with its old size. */
static bool is_shown(const struct change *change, const struct region_filter *filter)
{
	return MAX(change->before.kb.size, change->after.kb.size) >= filter->min_kb &&
	       (!filter->anonymous || change_region(change)->anonymous);
}

struct changes regions_diff(const struct smaps *before, const struct smaps *after,
			    const struct region_filter *filter)
{
	const struct change nothing = { region_empty(), region_empty() };
	size_t count = before->count + after->count;
	struct piece *pieces = xcalloc(count, sizeof(*pieces));
	struct changes changes = { .total = nothing };
	struct change change = nothing;

	for (size_t i = 0; i < count; i++) {
		pieces[i].after = i >= before->count;
		pieces[i].mapping = pieces[i].after ? &after->mappings[i - before->count]
						    : &before->mappings[i];
	}
	find_clusters(pieces, count);
	qsort(pieces, count, sizeof(*pieces), compare_identities);

	for (size_t i = 0; i < count; i++) {
		bool is_after = pieces[i].after;

		region_add(is_after ? &change.after : &change.before, pieces[i].mapping);
		region_add(is_after ? &changes.total.after : &changes.total.before,
			   pieces[i].mapping);
		if (i + 1 < count && compare_identities(&pieces[i], &pieces[i + 1]) == 0)
			continue;
		if ((change_used_kb(&change) || change_size_kb(&change)) &&
		    is_shown(&change, filter)) {
			changes.at = grow_array(changes.at, changes.count, sizeof(change));
			changes.at[changes.count++] = change;
		}
		change = nothing;
	}
	free(pieces);
	if (changes.count)
		qsort(changes.at, changes.count, sizeof(change), compare_changes);
	return changes;
}
