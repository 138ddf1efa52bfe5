// SPDX-License-Identifier: MIT
#include "view/lanes.h"

#include <search.h>
#include <stdlib.h>

struct lane {
	int64_t free_us;
	size_t number;
};

static int compare_lanes(const void *a, const void *b)
{
	const struct lane *first = a, *second = b;
	int order = descending(second->free_us, first->free_us);

	return order ? order : descending((int64_t)first->number, (int64_t)second->number);
}

struct search {
	int64_t before_us;
	struct lane *found;
};

/* Never finds a match, but on its way down tfind() passes the nearest lane on either side. */
static int note_nearest(const void *key, const void *node)
{
	struct search *search = (struct search *)key;
	struct lane *lane = (struct lane *)node;

	if (lane->free_us >= search->before_us)
		return -1;
	search->found = lane;
	return 1;
}

size_t lanes_take(struct lanes *lanes, int64_t from_us, int64_t to_us)
{
	struct search search = { .before_us = from_us };
	struct lane *lane;

	tfind(&search, &lanes->tree, note_nearest);
	lane = search.found;
	if (lane) {
		tdelete(lane, &lanes->tree, compare_lanes);
	} else {
		lane = xcalloc(1, sizeof(*lane));
		lane->number = lanes->count++;
	}
	lane->free_us = to_us;
	if (!tsearch(lane, &lanes->tree, compare_lanes))
		out_of_memory();
	return lane->number;
}

void lanes_free(struct lanes *lanes)
{
	tdestroy(lanes->tree, free);
}
