// SPDX-License-Identifier: MIT
#include "commands/report/html/plot_resources.h"

#include <math.h>

static const struct track_type levels = { 0, 0, NULL };

_Static_assert(MACHINE_MEASURES <= TRACK_VALUES, "a point has room for every value");

static struct resource_track *add_track(struct plot_resources *plot, struct timeline *timeline,
					const struct resource *resource)
{
	struct resource_track *own = xcalloc(1, sizeof(*own));

	own->resource = resource;
	HASH_ADD(hh, plot->tracks, resource, sizeof(void *), own);
	timeline_add_track(timeline, &own->track, &levels);
	plot->count[resource->kind]++;
	return own;
}

void plot_resources_init(struct plot_resources *plot, struct timeline *timeline)
{
	resources_init(&plot->resources);
	add_track(plot, timeline, plot->resources.machine);
}

/* Returns whether there is anything to see. */
static bool read_values(struct resource *resource, bool is_present, int64_t values[TRACK_VALUES])
{
	const struct row_kind_info *kind = &row_kinds[resource->kind];
	bool any_news = false;

	for (size_t i = 0, at = 0; i < kind->measure_count && at < TRACK_VALUES; i++) {
		double level = is_present ? resource_level(resource, i) : -1;

		if (resource->name && !kind->measures[i].chart)
			continue;
		values[at++] =
			level < 0 ? 0 : llround(MIN(level * 10, (double)MAX_TRACK_VALUE)) + 1;
		/* A file system always has some room, so only a change in that is news. */
		any_news |= kind->measures[i].is_room
				    ? known(resource->shown[i]) &&
					      resource->shown[i] != resource->now[i]
				    : level > 0;
		resource->shown[i] = resource->now[i];
	}
	return any_news;
}

void plot_resources_add_points(struct plot_resources *plot, struct timeline *timeline)
{
	int64_t from_us = timeline->slots[timeline->count - 1].from_us;

	for (struct resource *resource = plot->resources.all; resource;
	     resource = resource->hh.next) {
		int64_t values[TRACK_VALUES] = { 0 };
		bool is_present = resource->time_us >= from_us &&
				  resource_is_present(&plot->resources, resource);
		bool any_news = read_values(resource, is_present, values);
		struct resource_track *own;

		HASH_FIND(hh, plot->tracks, &resource, sizeof(void *), own);
		if (!own && any_news && plot->count[resource->kind] < MAX_PLOTTED)
			own = add_track(plot, timeline, resource);
		if (own)
			timeline_add_values(timeline, &own->track, values);
		plot->any_left_out |= any_news && !own;
	}
}

void plot_resources_free(struct plot_resources *plot)
{
	HASH_RELEASE(plot->tracks, free);
	resources_free(&plot->resources);
}
