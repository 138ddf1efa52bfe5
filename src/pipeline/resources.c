// SPDX-License-Identifier: MIT
#include "pipeline/resources.h"

/* /proc/stat counts whole ticks, so a rate over less time would show spikes. */
#define MIN_DRAWN_US (4 * US_PER_TICK)

static struct resource *find_or_add(struct resources *resources, const struct row *row)
{
	const struct entity_key key = row_entity_key(row);
	struct resource *resource;

	HASH_FIND(hh, resources->all, &key, sizeof(key), resource);
	if (resource)
		return resource;
	resource = xcalloc(1, sizeof(*resource));
	resource->key = key;
	resource->kind = (enum row_kind)row->kind;
	resource->time_us = resource->elapsed_us = resource->cpus = UNKNOWN;
	keep_text(&resource->name, row_resource_name(row));
	for (size_t i = 0; i < MAX_MEASURES; i++)
		resource->total[i] = resource->now[i] = resource->value[i] = resource->shown[i] =
			UNKNOWN;
	HASH_ADD(hh, resources->all, key, sizeof(key), resource);
	return resource;
}

void resources_init(struct resources *resources)
{
	resources->all = NULL;
	resources->machine =
		find_or_add(resources, &(struct row){ .kind = ROW_MACHINE, .start_us = UNKNOWN });
}

static void resource_free(struct resource *resource)
{
	free(resource->name);
	free(resource);
}

void resources_free(struct resources *resources)
{
	HASH_RELEASE(resources->all, resource_free);
}

void resources_begin_sample(struct resources *resources, bool new_run)
{
	for (struct resource *resource = resources->all; resource; resource = resource->hh.next) {
		resource->elapsed_us = UNKNOWN;
		for (size_t i = 0; new_run && i < MAX_MEASURES; i++)
			resource->now[i] = UNKNOWN;
	}
}

struct resource *resources_add(struct resources *resources, const struct row *row,
			       const struct delta *delta)
{
	const struct row_kind_info *kind = row_kind_of(row);
	struct resource *resource = find_or_add(resources, row);

	resource->rows++;
	resource->elapsed_us = growth_of(delta->since_us, row->time_us);
	resource->time_us = row->time_us;
	resource->cpus = row->cpus;
	for (size_t i = 0; i < kind->measure_count; i++) {
		resource->value[i] = measure_read(&kind->measures[i], row);
		resource->now[i] = delta->amount[i];
		resource->total[i] = kind->measures[i].kind == MEASURE_COUNTER
					     ? add_known(resource->total[i], delta->amount[i])
					     : MAX(resource->total[i], delta->amount[i]);
	}
	return resource;
}

double resource_level(const struct resource *resource, size_t measure)
{
	const struct measure *type = &row_kinds[resource->kind].measures[measure];
	double now = (double)resource->now[measure];
	double us = (double)MAX(resource->elapsed_us, MIN_DRAWN_US);

	if (!known(resource->now[measure]))
		return -1;
	if (type->kind == MEASURE_GAUGE)
		return now;
	if (type->unit == UNIT_NS)
		return MIN(now / NS_PER_US / us, (double)MAX(resource->cpus, 1)) * 100;
	return type->unit == UNIT_US ? MIN(now / us, 1) * 100 : now / us * US_PER_S;
}
