/* SPDX-License-Identifier: MIT */
/* The page's tracks of the machine, and of its cgroups, disks, file systems and interfaces. */
#pragma once

#include "commands/report/html/timeline.h"
#include "pipeline/resources.h"

#define MAX_PLOTTED 64 /* of each kind */

/* A value is ten times the resource_level(), plus one; or 0 if that is not known. */
struct resource_track {
	const struct resource *resource;
	UT_hash_handle hh;
	struct track
		track; /* the machine's has all its measures, and another's those with a chart */
};

struct plot_resources {
	struct resources resources;
	struct resource_track *tracks; /* the machine's is the first */
	size_t count[ROW_KINDS];
	bool any_left_out;
};

void plot_resources_init(struct plot_resources *plot, struct timeline *timeline);

/* Adds the latest sample to the timeline's latest slot. A resource is left out while it is idle. */
void plot_resources_add_points(struct plot_resources *plot, struct timeline *timeline);

/* After timeline_free(). Also accepts one that is all zeroes. */
void plot_resources_free(struct plot_resources *plot);
