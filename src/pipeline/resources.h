/* SPDX-License-Identifier: MIT */
/* What each resource has used: in all, and in the latest sample. The machine is one of them. */
#pragma once

#include "base/hash.h"
#include "pipeline/entities.h"

#define MAX_RESOURCES 16384

/* The arrays are indexed by the measures of the resource's kind. */
struct resource {
	struct entity_key key;
	UT_hash_handle hh;
	enum row_kind kind;
	char *name;   /* NULL for the machine */
	char *device; /* or NULL */
	int64_t rows;
	int64_t total_us;	     /* the time that its counters cover */
	int64_t total[MAX_MEASURES]; /* see measure_total() */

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
	int64_t dropped;	  /* beyond MAX_RESOURCES */
};

#define for_each_resource(one, resources, of_kind)                                           \
	for (const struct resource *(one) = (resources)->all; (one); (one) = (one)->hh.next) \
		if ((one)->kind == (of_kind))

void resources_init(struct resources *resources);

/* Safe on a zeroed struct. */
void resources_free(struct resources *resources);

/* For a sink's begin_sample and add_resource. resources_add() returns the row's resource, or
 * NULL if there is no room for it. */
void resources_begin_sample(struct resources *resources, bool new_run);
struct resource *resources_add(struct resources *resources, const struct row *row,
			       const struct delta *delta);

static inline bool resource_is_present(const struct resources *resources,
				       const struct resource *resource)
{
	return resource->time_us == resources->machine->time_us;
}

/* After a sample, for a user that needs no totals of what has gone. */
void resources_forget_gone(struct resources *resources);

/* `amounts` is a disk's `total` or `now`. */
static inline bool disk_has_worked(const int64_t *amounts)
{
	return amounts[DISK_READS] > 0 || amounts[DISK_WRITES] > 0 || amounts[DISK_BUSY] > 0;
}

/* The mean time of an operation; UNKNOWN if it had none. */
int64_t disk_latency_us(const int64_t *amounts);

/*
 * A measure of the latest row as it is drawn: a gauge's level, a count per second, the CPUs'
 * times in percent of one CPU, and other times in percent of the time. Negative if it is not known.
 */
double resource_level(const struct resource *resource, size_t measure);
