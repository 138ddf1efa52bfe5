// SPDX-License-Identifier: MIT
#include "commands/record/metrics.h"

#include "model/service.h"
#include "pipeline/groupings.h"

#define OWN_SERIES_INSTANCES 4
#define LONG_LIVED_US (60 * US_PER_S)

static struct group_key group_by_program_and_service(const struct row *row)
{
	struct group_key key = group_by_program(row);

	key.qualifier = row->derived.service ? row->derived.service : "";
	return key;
}

static const char *truncate_name(char out[METRICS_NAME_BYTES], const char *text)
{
	if (text)
		*(char *)mempcpy(out, text, strnlen(text, METRICS_NAME_BYTES - 1)) = '\0';
	return text ? out : NULL;
}

static size_t count_instances(const struct group_table *table, struct group_key family)
{
	char name[SERVICE_BYTES];
	size_t count = 0;

	for (const struct group *group = table->groups; group; group = group->hh.next)
		count += strcmp(group->key.name, family.name) == 0 &&
			 strcmp(service_family(name, group->key.qualifier), family.qualifier) == 0;
	return count;
}

/*
 * A container or a unit's instance for each job would use up all series. So after a program's first
 * few, an instance counts towards its family until it has lived for a while.
 */
static bool belongs_to_family(const struct group_table *table, struct group_key family,
			      const struct row *row)
{
	return row->time_us - row->start_us < LONG_LIVED_US &&
	       (group_table_find(table, family) ||
		count_instances(table, family) >= OWN_SERIES_INSTANCES);
}

/* A name is never evicted: a series that came back would have to start from zero. */
static struct metrics_group *group_for(struct group_table *table, const struct row *row,
				       bool crashing)
{
	size_t limit = METRICS_PROGRAMS + (crashing ? METRICS_CRASHING_PROGRAMS : 0);
	char name[METRICS_NAME_BYTES], qualifier[METRICS_NAME_BYTES], family[SERVICE_BYTES];
	struct group_key key = table->key(row);
	struct group *group;

	key.name = truncate_name(name, key.name);
	key.qualifier = truncate_name(qualifier, key.qualifier);
	group = group_table_find(table, key);
	if (!group && service_family(family, key.qualifier) == family) {
		struct group_key of_family = key;

		of_family.qualifier = family;
		key = belongs_to_family(table, of_family, row) ? of_family : key;
		group = group_table_find(table, key);
	}
	if (!group && group_table_count(table) >= limit) {
		key.name = METRICS_OTHER;
		key.qualifier = key.qualifier ? METRICS_OTHER : NULL;
	}
	return (struct metrics_group *)(group ? group : group_table_get(table, key));
}

static void begin_sample(void *context, bool new_run)
{
	struct metrics *metrics = context;

	for (size_t i = 0; i < METRICS_TABLES; i++)
		group_table_begin_sample(&metrics->tables[i]);
	resources_begin_sample(&metrics->resources, new_run);
	metrics->blocked_us = 0;
}

static void add_resource(void *context, const struct row *row, const struct delta *delta)
{
	resources_add(&((struct metrics *)context)->resources, row, delta);
}

static void add_to_table(struct group_table *table, const struct row *row,
			 const struct delta *delta, int64_t loop_lives)
{
	struct metrics_group *program = group_for(table, row, loop_lives || row_is_crash(row));

	group_table_add_to(table, &program->group, row, delta);
	program->loop_lives += loop_lives;
	program->oom_kills += row_is_oom_kill(row);
	if (row->kind == ROW_EXIT && known(row->cause))
		program->exits_by_cause[row->cause]++;
	else if (row->kind == ROW_EXIT)
		program->exits_unexplained++;
}

static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct metrics *metrics = context;
	int64_t loop_lives = metrics->summary->findings.new_loop_lives;

	metrics->blocked_us = MAX(metrics->blocked_us, row->blocked_us);
	for (size_t i = 0; i < METRICS_TABLES; i++)
		add_to_table(&metrics->tables[i], row, delta, loop_lives);
}

static int end_sample(void *context, const struct sample *sample)
{
	struct metrics *metrics = context;

	for (size_t i = 0; i < METRICS_TABLES; i++)
		group_table_end_sample(&metrics->tables[i]);
	resources_forget_gone(&metrics->resources);
	return 0;
}

void metrics_attach(struct metrics *metrics, struct feed *feed, const struct summary *summary)
{
	metrics->summary = summary;
	resources_init(&metrics->resources);
	group_table_init(&metrics->tables[METRICS_BY_COMM], group_by_comm,
			 sizeof(struct metrics_group));
	group_table_init(&metrics->tables[METRICS_BY_PROGRAM], group_by_program_and_service,
			 sizeof(struct metrics_group));
	feed_add_sink(feed, (struct sink){ .context = metrics,
					   .begin_sample = begin_sample,
					   .add_resource = add_resource,
					   .add_delta = add_delta,
					   .end_sample = end_sample });
}

void metrics_free(struct metrics *metrics)
{
	for (size_t i = 0; i < METRICS_TABLES; i++)
		group_table_clear(&metrics->tables[i]);
	resources_free(&metrics->resources);
}
