// SPDX-License-Identifier: MIT
#include "findings/leaks/leaks.h"

#include <stdio.h>
#include <stdlib.h>

#include "model/names.h"

/* Where exits are not watched, a process is taken to have ended after so long without a row. */
#define GONE_AFTER_SAMPLES 16
#define GONE_AFTER_US (30 * US_PER_S)

const struct leak_type leak_types[LEAK_KINDS] = {
	[LEAK_MEMORY] = { "memory", 1024, TOO_SHORT_FOR_LEAKS | UNREAD_MEMORY, 0 },
	[LEAK_FILES] = { "files", 8, TOO_SHORT_FOR_LEAKS | NO_OPEN_FILES, 4 },
	[LEAK_PROCESSES] = { "processes", 5, TOO_SHORT_FOR_LEAKS | NO_LIVE_PARENTS, 64 },
	[LEAK_ZOMBIES] = { "zombies", 5, TOO_SHORT_FOR_LEAKS | NO_ZOMBIES, 32 },
	[LEAK_KERNEL] = { "kernel", 8192, NO_MACHINE_ROWS | TOO_SHORT_FOR_SLAB, 0 },
};

/* Allocated for an owner only once its level has changed. */
struct level_history {
	struct trend trend;
	struct identity identity;
	char *child;
	bool slow_to_collect;
};

/* One owner while it runs one program. The recorder has two for each process: keep it small. */
struct owner {
	int64_t key;
	int64_t start_us;
	int64_t first_us;
	int64_t last_us;
	int64_t level; /* of all readings, until there is a `history` */
	struct level_history *history;
	int32_t rows; /* 0 once it has been judged */
	int32_t rows_unread;
	uint32_t program_hash;
	int32_t samples_missed;
};

static int compare_leaks(const void *a, const void *b)
{
	double first = ((const struct leak *)a)->growth.per_second;
	double second = ((const struct leak *)b)->growth.per_second;

	return (first < second) - (first > second);
}

static void keep_fastest(struct leaks *leaks)
{
	if (leaks->count)
		qsort(leaks->at, leaks->count, sizeof(*leaks->at), compare_leaks);
	for (; leaks->count > MAX_LEAKS; leaks->dropped++)
		identity_free(&leaks->at[--leaks->count].identity);
}

/* Merges a leak into that of another life of its program, unless they overlap. True if merged. */
static bool merge_leak(struct leaks *leaks, const struct leak *leak)
{
	for (size_t i = 0; i < leaks->count; i++) {
		struct leak *listed = &leaks->at[i];

		if ((leak->first_us < listed->last_us && listed->first_us < leak->last_us) ||
		    identity_compare(&listed->identity, &leak->identity))
			continue;
		if (leak->growth.per_second > listed->growth.per_second) {
			listed->pid = leak->pid;
			listed->growth = leak->growth;
		}
		listed->may_be_warm_up &= leak->may_be_warm_up;
		listed->first_us = MIN(listed->first_us, leak->first_us);
		listed->last_us = MAX(listed->last_us, leak->last_us);
		listed->lives++;
		return true;
	}
	return false;
}

static void add_leak(struct leaks *leaks, const struct owner *owner, struct growth growth)
{
	const struct level_history *history = owner->history;
	bool brief = growth.to.time_us - growth.from.time_us <= WARM_UP_US;
	bool young = !known(owner->start_us) || growth.from.time_us - owner->start_us <= WARM_UP_US;
	struct leak leak = {
		.kind = leaks->kind,
		.identity = history->identity,
		.pid = owner->key > 0 ? owner->key : UNKNOWN,
		.growth = growth,
		.may_be_warm_up =
			brief && (young || history->slow_to_collect) && leaks->kind != LEAK_ZOMBIES,
		.lives = 1,
		.first_us = owner->first_us,
		.last_us = owner->last_us,
	};

	snprintf(leak.child, sizeof(leak.child), "%s", history->child ? history->child : "");
	if ((brief && name_is_batch_tool(identity_name(&leak.identity))) ||
	    merge_leak(leaks, &leak))
		return;
	leak.identity = identity_copy(&leak.identity);
	leaks->at = grow_array(leaks->at, leaks->count, sizeof(leak));
	leaks->at[leaks->count++] = leak;
	if (leaks->count == 2 * MAX_LEAKS)
		keep_fastest(leaks);
}

/* Lists the owner's leak if it has one, and resets the owner. */
static void judge(struct leaks *leaks, struct owner *owner)
{
	struct growth growth;

	if (owner->rows >= TREND_MIN_POINTS && owner->last_us - owner->first_us >= TREND_MIN_US) {
		/* A leak could hide in an unread quarter of the history. */
		bool readable = (int64_t)owner->rows_unread * 4 < owner->rows &&
				owner->rows - owner->rows_unread >= TREND_MIN_POINTS;

		leaks->any_judged = true;
		leaks->any_unreadable |= !readable;
	}
	if (owner->history) {
		if (trend_is_leak(&owner->history->trend, leak_types[leaks->kind].min_rise,
				  &growth))
			add_leak(leaks, owner, growth);
		identity_free(&owner->history->identity);
		free(owner->history->child);
		free(owner->history);
	}
	*owner = (struct owner){ .key = owner->key };
}

static void add_level(struct owner *owner, const struct leak_reading *reading)
{
	int32_t readings = owner->rows - owner->rows_unread;
	struct level_history *history = owner->history;

	if (!history && (!readings || reading->level == owner->level)) {
		owner->level = reading->level;
		return;
	}
	if (!history) {
		owner->history = history = xcalloc(1, sizeof(*history));
		history->slow_to_collect = name_is_slow_to_collect(
			reading->exe ? reading->exe : reading->identity.comm);
		trend_begin_level(&history->trend, owner->level, readings, owner->first_us,
				  owner->last_us);
	}
	identity_update(&history->identity, &reading->identity);
	keep_text(&history->child, reading->child);
	trend_add(&history->trend, (struct trend_point){ reading->time_us, reading->level });
}

void leaks_add(struct leaks *leaks, const struct leak_reading *reading)
{
	struct owner *owner = sorted_get(&leaks->followed, reading->key, sizeof(*owner));

	if (owner->start_us != reading->start_us || owner->program_hash != reading->program_hash ||
	    owner->rows == INT32_MAX)
		judge(leaks, owner);
	if (!owner->rows) {
		owner->start_us = reading->start_us;
		owner->program_hash = reading->program_hash;
		owner->first_us = reading->time_us;
	}
	if (known(reading->level))
		add_level(owner, reading);
	owner->rows++;
	owner->rows_unread += !known(reading->level);
	owner->last_us = reading->time_us;
	owner->samples_missed = 0;
}

bool leaks_follows(struct leaks *leaks, int64_t key)
{
	return sorted_find(&leaks->followed, key, sizeof(struct owner));
}

void leaks_end_history(struct leaks *leaks, int64_t key, int64_t start_us)
{
	struct owner *owner = sorted_find(&leaks->followed, key, sizeof(*owner));

	if (owner && (owner->start_us == start_us || !known(owner->start_us)))
		judge(leaks, owner);
}

void leaks_end_sample(struct leaks *leaks, int64_t now_us)
{
	struct owner *owners = leaks->followed.at;
	size_t kept = 0;

	for (size_t i = 0; i < leaks->followed.count; i++) {
		struct owner *owner = &owners[i];

		if (owner->samples_missed <= GONE_AFTER_SAMPLES)
			owner->samples_missed++;
		else if (owner->last_us < now_us - GONE_AFTER_US)
			judge(leaks, owner);
		if (owner->rows)
			owners[kept++] = *owner;
	}
	leaks->followed.count = kept;
}

void leaks_finish(struct leaks *leaks)
{
	for (size_t i = 0; i < leaks->followed.count; i++)
		judge(leaks, (struct owner *)leaks->followed.at + i);
	leaks->followed.count = 0;
	keep_fastest(leaks);
}

void leaks_free(struct leaks *leaks)
{
	leaks_finish(leaks);
	while (leaks->count)
		identity_free(&leaks->at[--leaks->count].identity);
	free(leaks->at);
	free(leaks->followed.at);
	*leaks = (struct leaks){ 0 };
}
