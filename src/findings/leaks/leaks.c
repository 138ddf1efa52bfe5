// SPDX-License-Identifier: MIT
#include "findings/leaks/leaks.h"

#include <stdio.h>
#include <stdlib.h>

#include "model/names.h"

/* Where exits are not watched, a process is taken to have ended after so long without a row. */
#define GONE_AFTER_SAMPLES 16
#define GONE_AFTER_US (30 * US_PER_S)

#define PICKED_AFTER_US (4 * US_PER_S) /* most programs have started up by then */
#define FOR_EVER_SECONDS 1e10

#define OF_MEMORY (TOO_SHORT_FOR_LEAKS | UNREAD_MEMORY)
#define OF_MACHINE (NO_MACHINE_ROWS | TOO_SHORT_FOR_SLAB)

const struct leak_type leak_types[LEAK_KINDS] = {
	[LEAK_MEMORY] = { "memory", "anonymous", 1024, OF_MEMORY, 0, 0.01 },
	[LEAK_SHARED] = { "memory", "shared", 1024, OF_MEMORY, 0, 0.01 },
	[LEAK_FILES] = { "files", NULL, 8, TOO_SHORT_FOR_LEAKS | NO_OPEN_FILES, 4, 0 },
	[LEAK_PROCESSES] = { "processes", NULL, 5, TOO_SHORT_FOR_LEAKS | NO_LIVE_PARENTS, 64,
			     1024 },
	[LEAK_ZOMBIES] = { "zombies", NULL, 5, TOO_SHORT_FOR_LEAKS | NO_ZOMBIES, 32, 0 },
	[LEAK_TMPFS] = { "tmpfs", "tmpfs", 8192, OF_MACHINE | NO_SHMEM, 0.01, 0 },
	[LEAK_SLAB] = { "kernel", "slab", 8192, OF_MACHINE, 0, 0 },
	[LEAK_VMALLOC] = { "kernel", "vmalloc", 8192, OF_MACHINE, 0, 0 },
	[LEAK_PAGE_TABLES] = { "kernel", "page_tables", 8192, OF_MACHINE, 0, 0 },
};

/* Allocated for an owner only once its level has changed. */
struct level_history {
	struct trend trend;
	struct identity identity;
	char *child;
	struct room room;
	int64_t first_ceiling; /* UNKNOWN without one */
	int64_t last_ceiling;
	bool was_picked;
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
			listed->room = leak->room;
		}
		listed->may_be_warm_up &= leak->may_be_warm_up;
		listed->first_us = MIN(listed->first_us, leak->first_us);
		listed->last_us = MAX(listed->last_us, leak->last_us);
		listed->lives++;
		return true;
	}
	return false;
}

static bool is_brief(const struct growth *growth)
{
	return growth->to.time_us - growth->from.time_us <= WARM_UP_US;
}

static bool is_batch_work(const struct identity *identity, const struct growth *growth)
{
	return is_brief(growth) && name_is_batch_tool(identity_name(identity));
}

static void add_leak(struct leaks *leaks, const struct owner *owner, struct growth growth)
{
	const struct level_history *history = owner->history;
	bool young = !known(owner->start_us) || growth.from.time_us - owner->start_us <= WARM_UP_US;
	struct leak leak = {
		.kind = leaks->kind,
		.identity = history->identity,
		.pid = owner->key > 0 ? owner->key : UNKNOWN,
		.growth = growth,
		.room = history->room,
		.may_be_warm_up = is_brief(&growth) && (young || history->slow_to_collect) &&
				  leaks->kind != LEAK_ZOMBIES,
		.lives = 1,
		.first_us = owner->first_us,
		.last_us = owner->last_us,
	};

	snprintf(leak.child, sizeof(leak.child), "%s", history->child ? history->child : "");
	if (is_batch_work(&leak.identity, &growth) || merge_leak(leaks, &leak))
		return;
	leak.identity = identity_copy(&leak.identity);
	leaks->at = grow_array(leaks->at, leaks->count, sizeof(leak));
	leaks->at[leaks->count++] = leak;
	if (leaks->count == 2 * MAX_LEAKS)
		keep_fastest(leaks);
}

static bool is_leak(const struct leaks *leaks, const struct level_history *history,
		    struct growth *growth)
{
	int64_t ceiling_rise = growth_of(history->first_ceiling, history->last_ceiling);

	return trend_is_leak(&history->trend, leak_types[leaks->kind].min_rise, growth) &&
	       (!known(ceiling_rise) ||
		ceiling_rise >= (growth->to.level - growth->from.level) / 2);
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
		if (is_leak(leaks, owner->history, &growth))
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
		history->first_ceiling = reading->ceiling ? *reading->ceiling : UNKNOWN;
		history->slow_to_collect = name_is_slow_to_collect(
			reading->exe ? reading->exe : reading->identity.comm);
		trend_begin_level(&history->trend, owner->level, readings, owner->first_us,
				  owner->last_us);
	}
	identity_update(&history->identity, &reading->identity);
	keep_text(&history->child, reading->child);
	history->last_ceiling = reading->ceiling ? *reading->ceiling : UNKNOWN;
	history->room = reading->room ? *reading->room : (struct room){ .kb = UNKNOWN };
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

bool leaks_pick_growing(struct leaks *leaks, struct process_key *key)
{
	const struct owner *owners = leaks->followed.at, *fastest = NULL;
	double per_second = 0;

	for (const struct owner *owner = owners; owner < owners + leaks->followed.count; owner++) {
		const struct level_history *history = owner->history;
		struct growth growth;

		if (!history || history->was_picked || !is_leak(leaks, history, &growth) ||
		    growth.per_second <= per_second ||
		    growth.to.time_us - growth.from.time_us < PICKED_AFTER_US ||
		    is_batch_work(&history->identity, &growth))
			continue;
		fastest = owner;
		per_second = growth.per_second;
	}
	if (!fastest)
		return false;
	fastest->history->was_picked = true;
	*key = (struct process_key){ .pid = fastest->key, .start_us = fastest->start_us };
	return true;
}

int64_t leak_time_to_limit_us(const struct leak *leak)
{
	double seconds = (double)leak->room.kb / leak->growth.per_second;

	return known(leak->room.kb) && seconds < FOR_EVER_SECONDS ? (int64_t)(seconds * US_PER_S)
								  : UNKNOWN;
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
