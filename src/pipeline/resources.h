/* SPDX-License-Identifier: MIT */
/* What each resource has used: in all, and in the latest sample. The machine is one of them. */
#pragma once

#include "base/hash.h"
#include "pipeline/entities.h"

/* The arrays are indexed by the measures of the resource's kind. */
struct resource {
	struct entity_key key;
	UT_hash_handle hh;
	enum row_kind kind;
	char *name; /* NULL for the machine */
	int64_t rows;
	int64_t total[MAX_MEASURES]; /* a counter's growth; a gauge's peak */

	/* The latest row */
	int64_t time_us;
	int64_t elapsed_us; /* since the previous row; UNKNOWN without a row in this sample */
	int64_t cpus;
	int64_t now[MAX_MEASURES];   /* a counter's growth in that time; a gauge's level */
	int64_t value[MAX_MEASURES]; /* as the row has it */
	int64_t shown[MAX_MEASURES]; /* for a view that writes only changes; UNKNOWN at first */
};

struct resources {
	struct resource *all;	  /* in order of arrival, linked by hh.next */
	struct resource *machine; /* always there, though it may have had no rows */
};

#define for_each_resource(one, resources, of_kind)                                           \
	for (const struct resource *(one) = (resources)->all; (one); (one) = (one)->hh.next) \
		if ((one)->kind == (of_kind))

void resources_init(struct resources *resources);

/* Safe on a zeroed struct. */
void resources_free(struct resources *resources);

/* For a sink's begin_sample and add_resource. resources_add() returns the row's resource. */
void resources_begin_sample(struct resources *resources, bool new_run);
struct resource *resources_add(struct resources *resources, const struct row *row,
			       const struct delta *delta);

/*
 * A measure of the latest row as it is drawn: a gauge's level, a count per second, the CPUs'
 * times in percent of one CPU, and other times in percent of the time. Negative if it is not known.
 */
double resource_level(const struct resource *resource, size_t measure);
