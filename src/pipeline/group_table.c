// SPDX-License-Identifier: MIT
#include "pipeline/group_table.h"

#include "base/buffer.h"

static void group_init(struct group *group)
{
	measures_clear(group->total);
	measures_clear(group->now);
}

void group_table_init(struct group_table *table, group_key_fn *key, size_t group_bytes)
{
	*table = (struct group_table){ .key = key, .group_bytes = group_bytes };
	group_init(&table->all);
}

void group_table_clear(struct group_table *table)
{
	HASH_RELEASE(table->groups, free);
	group_table_init(table, table->key, table->group_bytes);
}

/* The name and the qualifier, each with its NUL. */
static struct buffer join_texts(struct group_key key)
{
	struct buffer texts = { 0 };

	buffer_append(&texts, key.name, strlen(key.name) + 1);
	if (key.qualifier)
		buffer_append(&texts, key.qualifier, strlen(key.qualifier) + 1);
	return texts;
}

struct group *group_table_find(const struct group_table *table, struct group_key key)
{
	struct group *group;

	if (known(key.process.pid)) {
		HASH_FIND(hh, table->groups, &key.process, sizeof(key.process), group);
	} else if (key.qualifier) {
		struct buffer texts = join_texts(key);

		HASH_FIND(hh, table->groups, texts.data, texts.length, group);
		buffer_free(&texts);
	} else {
		size_t bytes = strlen(key.name) + 1;

		HASH_FIND(hh, table->groups, key.name, bytes, group);
	}
	return group;
}

struct group *group_table_get(struct group_table *table, struct group_key key)
{
	struct group *group = group_table_find(table, key);
	struct buffer texts;

	if (group)
		return group;
	texts = join_texts(key);
	group = xcalloc(1, table->group_bytes + texts.length);
	group_init(group);
	group->key = key;
	group->key.name = memcpy((char *)group + table->group_bytes, texts.data, texts.length);
	if (key.qualifier)
		group->key.qualifier = strchr(group->key.name, '\0') + 1;
	if (known(key.process.pid))
		HASH_ADD(hh, table->groups, key.process, sizeof(key.process), group);
	else
		HASH_ADD_KEYPTR(hh, table->groups, group->key.name, texts.length, group);
	buffer_free(&texts);
	return group;
}

static void empty_sample(struct group *group)
{
	group->live = 0;
	group->in_sample = false;
	measures_clear(group->now);
}

void group_table_begin_sample(struct group_table *table)
{
	for (; table->in_sample; table->in_sample = table->in_sample->next_in_sample)
		empty_sample(table->in_sample);
	empty_sample(&table->all);
}

static void list_in_sample(struct group_table *table, struct group *group)
{
	if (group->in_sample)
		return;
	group->in_sample = true;
	group->next_in_sample = table->in_sample;
	table->in_sample = group;
}

static void clear_counters(struct group *group)
{
	UNROLLED
	for_each_measure (id)
		if (measure_is_counter(id))
			group->now[id] = UNKNOWN;
}

void group_table_carry_on(struct group_table *table, bool list_living)
{
	struct group *next = table->in_sample;

	table->in_sample = NULL;
	for (struct group *group = next; group; group = next) {
		next = group->next_in_sample;
		group->in_sample = false;
		clear_counters(group);
		if (list_living && group->live)
			list_in_sample(table, group);
	}
	clear_counters(&table->all);
}

static void subtract_levels(struct group *group, const int64_t *amount)
{
	group->live--;
	UNROLLED
	for_each_measure (id)
		if (!measure_is_counter(id) && known(amount[id]))
			group->now[id] =
				group->live ? growth_of(amount[id], group->now[id]) : UNKNOWN;
}

void group_table_take_back(struct group_table *table, struct group *group, const int64_t *amount)
{
	subtract_levels(group, amount);
	subtract_levels(&table->all, amount);
}

void group_table_add_to(struct group_table *table, struct group *group, const struct row *row,
			const struct delta *delta)
{
	list_in_sample(table, group);
	group->processes += delta->first || (delta->changed & group->key.labels);
	UNROLLED
	for_each_measure (id) {
		group->now[id] = add_known(group->now[id], delta->amount[id]);
		table->all.now[id] = add_known(table->all.now[id], delta->amount[id]);
		if (!measure_is_counter(id))
			group->total[id] = MAX(group->total[id], delta->peak[id]);
	}
	if (row->kind == ROW_LIVE) {
		group->live++;
		table->all.live++;
		return;
	}
	group->exits++;
	table->all.exits++;
	if (row_is_crash(row)) {
		group->crashes++;
		table->all.crashes++;
	}
}

struct group *group_table_add(struct group_table *table, const struct row *row,
			      const struct delta *delta)
{
	struct group *group = group_table_get(table, table->key(row));

	group_table_add_to(table, group, row, delta);
	return group;
}

static void add_sample_to_total(struct group *group)
{
	UNROLLED
	for_each_measure (id)
		group->total[id] = measure_is_counter(id)
					   ? add_known(group->total[id], group->now[id])
					   : MAX(group->total[id], group->now[id]);
}

void group_table_end_sample(struct group_table *table)
{
	struct group *all = &table->all;

	for (struct group *group = table->in_sample; group; group = group->next_in_sample) {
		add_sample_to_total(group);
		UNROLLED
		for_each_measure (id)
			if (!measure_is_counter(id))
				all->total[id] = MAX(all->total[id], group->total[id]);
	}
	add_sample_to_total(all);
}

void group_table_tell_apart(struct group_table *table, const struct namesakes *namesakes)
{
	struct namesakes own = { 0 };
	struct group *group;

	for (group = table->groups; group && !namesakes; group = group->hh.next)
		namesakes_add(&own, group->key.name, group->key.qualifier);
	for (group = table->groups; group; group = group->hh.next)
		group->shown_folder = namesakes_telling_folder(namesakes ?: &own, group->key.name,
							       group->key.qualifier);
	namesakes_clear(&own);
}

struct ordering {
	group_compare_fn *compare;
	const void *context;
};

static int compare_groups(const void *a, const void *b, void *context)
{
	const struct group *first = *(struct group *const *)a, *second = *(struct group *const *)b;
	const struct ordering *ordering = context;
	int order = ordering->compare(first, second, ordering->context);

	if (!order)
		order = strcmp(first->key.name, second->key.name);
	if (!order && !known(first->key.process.pid))
		order = strcmp(first->key.qualifier ?: "", second->key.qualifier ?: "");
	return order ? order : descending(second->key.process.pid, first->key.process.pid);
}

struct group **group_table_sorted(const struct group_table *table, group_compare_fn *compare,
				  const void *context)
{
	struct group **sorted = xcalloc(group_table_count(table), sizeof(void *));
	size_t count = 0;

	for (struct group *group = table->groups; group; group = group->hh.next)
		sorted[count++] = group;
	qsort_r(sorted, count, sizeof(void *), compare_groups,
		&(struct ordering){ compare, context });
	return sorted;
}
