// SPDX-License-Identifier: MIT
#include "findings/loops/series.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/service.h"

static bool has_own_service(const struct row *row)
{
	char family[SERVICE_BYTES];

	return service_family(family, row->derived.service) == family;
}

/* What all of an instance's lives have in common, besides their arguments. */
static uint32_t owner_key(const struct row *row)
{
	uint64_t owner =
		has_own_service(row) ? text_hash(row->derived.service) : (uint64_t)row->ppid;

	return (uint32_t)hash_mix(hash_mix(0, owner), text_hash(row->program_folder));
}

static uint32_t instance_key(const struct row *row)
{
	return (uint32_t)hash_mix(owner_key(row), (uint64_t)row->args_id);
}

void tally_add(struct tally *tally, const struct row *row)
{
	uint32_t key = instance_key(row);
	size_t fewest = 0;

	tally->lives++;
	for (size_t i = 0; i < TALLIED_INSTANCES; i++) {
		if (tally->instances[i].key == key) {
			tally->instances[i].lives += tally->instances[i].lives < INT32_MAX;
			return;
		}
		if (tally->instances[i].lives < tally->instances[fewest].lives)
			fewest = i;
	}
	tally->instances[fewest].key = key;
	tally->instances[fewest].lives = 1;
}

static int64_t tally_of(const struct tally *tally, uint32_t key)
{
	for (size_t i = 0; i < TALLIED_INSTANCES; i++)
		if (tally->instances[i].key == key)
			return tally->instances[i].lives;
	return 0;
}

void series_init(struct series *series, const struct row *row, const struct tally *good_lives)
{
	*series = (struct series){ .has_own_services = has_own_service(row),
				   .all.lives = good_lives->lives,
				   .tally = *good_lives };
}

static size_t count_instances(const struct series *series)
{
	size_t count = 0;

	while (count < MAX_INSTANCES && series->instances[count])
		count++;
	return count;
}

static size_t find_instance(const struct series *series, uint32_t key)
{
	size_t index = 0, count = count_instances(series);

	while (index < count && series->instances[index]->key != key)
		index++;
	return index < count ? index : MAX_INSTANCES;
}

static void remove_instance(struct series *series, size_t index)
{
	history_clear(&series->instances[index]->history);
	identity_free(&series->instances[index]->identity);
	free(series->instances[index]);
	for (; index + 1 < MAX_INSTANCES; index++)
		series->instances[index] = series->instances[index + 1];
	series->instances[index] = NULL;
}

void series_release(struct series *series)
{
	while (series->instances[0])
		remove_instance(series, 0);
	history_clear(&series->all);
	identity_free(&series->identity);
}

static struct ancestor parent_of(const struct row *row)
{
	struct ancestor parent = { .pid = row->ppid };

	snprintf(parent.comm, sizeof(parent.comm), "%s", row->parent_comm ? row->parent_comm : "");
	return parent;
}

/* Returns the new instance's index; or MAX_INSTANCES if every slot holds a loop. */
static size_t add_instance(struct series *series, uint32_t key)
{
	size_t count = count_instances(series);

	for (size_t i = count; count == MAX_INSTANCES && i--;)
		if (!history_loop_lives(&series->instances[i]->history)) {
			remove_instance(series, i);
			count--;
		}
	if (count == MAX_INSTANCES)
		return count;
	series->instances[count] = xcalloc(1, sizeof(struct instance));
	*series->instances[count] =
		(struct instance){ .key = key, .history.lives = tally_of(&series->tally, key) };
	return count;
}

static void add_to_instance(struct series *series, const struct row *row, const struct life *life)
{
	uint32_t key = instance_key(row);
	size_t index = find_instance(series, key);
	struct instance *instance;

	if (index < MAX_INSTANCES) {
		series->instances_alternate |= series->latest_key != key;
		series->owners_alternate |= series->latest_owner != owner_key(row);
	} else if (life_may_be_bad(life)) {
		index = add_instance(series, key);
	}
	series->latest_key = key;
	series->latest_owner = owner_key(row);
	if (index == MAX_INSTANCES) {
		tally_add(&series->tally, row);
		return;
	}
	instance = series->instances[index];
	for (; index; index--)
		series->instances[index] = series->instances[index - 1];
	series->instances[0] = instance;
	history_add(&instance->history, life);
	if (life_may_be_bad(life))
		identity_merge(&instance->identity, identity_of(row));
	if (instance->history.current.lives && instance->parent_pid == row->ppid && row->ppid > 0)
		instance->history.current.restarter = parent_of(row);
	instance->parent_pid = row->ppid;
}

void series_add(struct series *series, const struct row *row, const struct life *life)
{
	history_add(&series->all, life);
	if (series->has_own_services || (row->ppid > 0 && !life->orphan))
		add_to_instance(series, row, life);
	if (life_may_be_bad(life))
		identity_merge(&series->identity, identity_of(row));
}

/* The restarter is the nearest ancestor that two lives in a row have in common. */
void series_note_ancestor(struct series *series, size_t depth, const struct row *row)
{
	bool shared = series->ancestors[depth].pid == row->ppid;
	struct instance *latest = series->has_own_services ? series->instances[0] : NULL;

	series->ancestors[depth] = parent_of(row);
	if (shared && series->all.current.lives && !series->all.held)
		series->all.current.restarter = series->ancestors[depth];
	if (shared && latest && latest->history.current.lives)
		latest->history.current.restarter = series->ancestors[depth];
}

void series_end_parent(struct series *series, int64_t pid)
{
	for (size_t i = count_instances(series); !series->has_own_services && i--;)
		if (series->instances[i]->parent_pid == pid &&
		    !history_loop_lives(&series->instances[i]->history))
			remove_instance(series, i);
}

/*
 * Whether `count` instances' loops stand for the series. Instances that only follow one another,
 * or differ only in their arguments, are one service over time if together they make a loop.
 */
static bool are_instances_apart(const struct series *series, size_t count)
{
	if (series->owners_alternate || (series->has_own_services && count == 1))
		return true;
	return !history_loop_lives(&series->all) &&
	       (series->instances_alternate || series->has_own_services);
}

size_t series_loops(const struct series *series, struct series_loop loops[MAX_INSTANCES])
{
	int64_t unexplained = history_bad_loop_lives(&series->all);
	size_t count = 0;

	for (size_t i = 0; i < count_instances(series); i++) {
		const struct instance *instance = series->instances[i];

		unexplained -= history_bad_loop_lives(&instance->history);
		if (history_loop_lives(&instance->history))
			loops[count++] =
				(struct series_loop){ &instance->identity, &instance->history };
	}
	/* Report the whole series if the instances' loops leave out enough bad lives for a loop. */
	if (count && are_instances_apart(series, count) && unexplained < MIN_RESTARTS)
		return count;
	loops[0] = (struct series_loop){ &series->identity, &series->all };
	return history_loop_lives(&series->all) > 0;
}
