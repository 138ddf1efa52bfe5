// SPDX-License-Identifier: MIT
#include "pipeline/resources.h"

/* /proc/stat counts whole ticks, so a rate over less time would show spikes. */
#define MIN_DRAWN_US (4 * US_PER_TICK)

static struct resource *find_or_add(struct resources *resources, const struct row *row)
{
	struct entity_key key;
	struct resource *resource;

	/* One that is made again under its old name goes on with the old one's totals. */
	memset(&key, 0, sizeof(key));
	key.id = row_entity_key(row).id;
	HASH_FIND(hh, resources->all, &key, sizeof(key), resource);
	if (resource)
		return resource;
	if (HASH_COUNT(resources->all) >= MAX_RESOURCES)
		return NULL;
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
	*resources = (struct resources){ 0 };
	resources->machine =
		find_or_add(resources, &(struct row){ .kind = ROW_MACHINE, .start_us = UNKNOWN });
}

static void resource_free(struct resource *resource)
{
	free(resource->name);
	free(resource->device);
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

	if (!resource) {
		resources->dropped += !known(delta->since_us) || delta->since_us == row->start_us;
		return NULL;
	}
	resource->rows++;
	keep_text(&resource->device, row->device);
	resource->elapsed_us = growth_of(delta->since_us, row->time_us);
	resource->time_us = row->time_us;
	resource->cpus = row->cpus;
	for (size_t i = 0; i < kind->measure_count; i++) {
		resource->value[i] = measure_read(&kind->measures[i], row);
		resource->now[i] = delta->amount[i];
		resource->total[i] =
			measure_total(&kind->measures[i], resource->total[i], delta->amount[i]);
	}
	resource->total_us = add_known(resource->total_us, resource->elapsed_us);
	return resource;
}

void resources_forget_gone(struct resources *resources)
{
	struct resource *resource, *next;

	HASH_ITER (hh, resources->all, resource, next) {
		if (resource_is_present(resources, resource))
			continue;
		HASH_REMOVE(resources->all, resource);
		resource_free(resource);
	}
}

int64_t disk_latency_us(const int64_t *amounts)
{
	int64_t operations = add_known(amounts[DISK_READS], amounts[DISK_WRITES]);
	int64_t us = add_known(amounts[DISK_READ_TIME], amounts[DISK_WRITE_TIME]);

	return operations > 0 && known(us) ? us / operations : UNKNOWN;
}

double resource_level(const struct resource *resource, size_t measure)
{
	const struct measure *type = &row_kinds[resource->kind].measures[measure];
	double now = (double)resource->now[measure];
	double us = (double)MAX(resource->elapsed_us, MIN_DRAWN_US);

	if (!known(resource->now[measure]))
		return -1;
	if (type->kind == MEASURE_GAUGE)
		return type->unit == UNIT_US ? now * 100 / US_PER_S : now;
	if (type->unit == UNIT_NS)
		return MIN(now / NS_PER_US / us, (double)MAX(resource->cpus, 1)) * 100;
	if (type->unit == UNIT_US) /* a quota holds a cgroup back on several CPUs at once */
		return MIN(now / us, resource->kind == ROW_CGROUP ? now : 1) * 100;
	return now / us * US_PER_S;
}
