// SPDX-License-Identifier: MIT
#include "findings/loops/series.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/names.h"

void tally_add(struct tally *tally, int64_t starter)
{
	size_t fewest = 0;

	tally->lives++;
	for (size_t i = 0; i < TALLIED_STARTERS; i++) {
		if (tally->starters[i].pid == starter) {
			tally->starters[i].lives += tally->starters[i].lives < INT32_MAX;
			return;
		}
		if (tally->starters[i].lives < tally->starters[fewest].lives)
			fewest = i;
	}
	tally->starters[fewest].pid = (int32_t)starter;
	tally->starters[fewest].lives = 1;
}

static int64_t tally_of(const struct tally *tally, int64_t starter)
{
	for (size_t i = 0; i < TALLIED_STARTERS; i++)
		if (tally->starters[i].pid == starter)
			return tally->starters[i].lives;
	return 0;
}

void series_init(struct series *series, const struct row *row, const struct tally *good_lives)
{
	const struct identity identity = identity_of(row);

	*series = (struct series){
		.identity = identity_copy(&identity),
		.all = { .query = name_is_query(row_program(row)), .lives = good_lives->lives },
		.tally = *good_lives,
	};
}

static size_t count_instances(const struct series *series)
{
	size_t count = 0;

	while (count < MAX_INSTANCES && series->instances[count])
		count++;
	return count;
}

static size_t find_instance(const struct series *series, int64_t pid)
{
	size_t index = 0, count = count_instances(series);

	while (index < count && series->instances[index]->parent_pid != pid)
		index++;
	return index < count ? index : MAX_INSTANCES;
}

static void remove_instance(struct series *series, size_t index)
{
	history_clear(&series->instances[index]->history);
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
static size_t add_instance(struct series *series, const struct row *row)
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
	*series->instances[count] = (struct instance){
		.parent_pid = row->ppid,
		.history = { .query = series->all.query,
			     .lives = tally_of(&series->tally, row->ppid) },
	};
	return count;
}

static void add_to_instance(struct series *series, const struct row *row, const struct life *life)
{
	size_t index = find_instance(series, row->ppid);
	struct instance *instance;

	if (index < MAX_INSTANCES)
		series->interleaved |= series->latest_parent != row->ppid;
	else if (life->kind != LIFE_GOOD)
		index = add_instance(series, row);
	series->latest_parent = row->ppid;
	if (index == MAX_INSTANCES) {
		tally_add(&series->tally, row->ppid);
		return;
	}
	instance = series->instances[index];
	for (; index; index--)
		series->instances[index] = series->instances[index - 1];
	series->instances[0] = instance;
	history_add(&instance->history, life);
	if (instance->history.current.lives)
		instance->history.current.restarter = parent_of(row);
}

void series_add(struct series *series, const struct row *row, const struct life *life)
{
	history_add(&series->all, life);
	if (row->ppid > 0 && !life->orphan)
		add_to_instance(series, row, life);
	if (life->kind != LIFE_GOOD && strcmp(series->identity.comm, row->comm) != 0)
		identity_replace(&series->identity, identity_of(row));
}

/* The restarter is the nearest ancestor that two lives in a row have in common. */
void series_note_ancestor(struct series *series, size_t depth, const struct row *row)
{
	bool shared = series->ancestors[depth].pid == row->ppid;

	series->ancestors[depth] = parent_of(row);
	if (shared && series->all.current.lives && !series->all.held)
		series->all.current.restarter = series->ancestors[depth];
}

void series_end_instance(struct series *series, int64_t pid)
{
	size_t index = find_instance(series, pid);

	if (index < MAX_INSTANCES && !history_loop_lives(&series->instances[index]->history))
		remove_instance(series, index);
}

size_t series_loops(const struct series *series, const struct history *loops[MAX_INSTANCES])
{
	int64_t unexplained = history_bad_loop_lives(&series->all);
	size_t count = 0;

	for (size_t i = 0; series->interleaved && i < count_instances(series); i++) {
		const struct history *history = &series->instances[i]->history;

		if (history_loop_lives(history))
			loops[count++] = history;
		unexplained -= history_bad_loop_lives(history);
	}
	/* Report the whole series if the parents' loops leave out enough bad lives for a loop. */
	if (count && unexplained < MIN_RESTARTS)
		return count;
	loops[0] = &series->all;
	return history_loop_lives(&series->all) > 0;
}
