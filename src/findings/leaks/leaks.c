// SPDX-License-Identifier: MIT
#include "findings/leaks/leaks.h"

#include <stdio.h>
#include <stdlib.h>

#include "model/names.h"

/* Where exits are not watched, a process is taken to have ended after so long without a row. */
#define GONE_AFTER_SAMPLES 16
#define GONE_AFTER_US (30 * US_PER_S)

#define MAX_ROWS (1 << 29)
#define SAMPLE_MASK ((1U << 30) - 1)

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
	struct trend trend; /* of the readings before the level last changed */
	int32_t in_trend;
	int64_t changed_us;
	struct identity identity;
	char *child;
	int64_t cgroup_room_kb;
	int64_t available_kb;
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
	int64_t level;
	struct level_history *history;
	int32_t rows; /* 0 once it has been judged */
	int32_t rows_unread;
	uint32_t program_hash;
	uint32_t sample : 30; /* the number of samples that had ended before its latest reading */
	bool holds : 1;	      /* that reading does */
	bool is_unread : 1;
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

static struct room room_of(const struct level_history *history)
{
	int64_t kb = history->cgroup_room_kb;

	return known(kb) && (kb < history->available_kb || !known(history->available_kb))
		       ? (struct room){ kb, true }
		       : (struct room){ history->available_kb, false };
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
		.room = room_of(history),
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

static int32_t readings_of(const struct owner *owner)
{
	return owner->rows - owner->rows_unread;
}

/* Adds the readings since the level last changed. */
static void complete_trend(struct trend *trend, const struct owner *owner)
{
	const struct level_history *history = owner->history;

	trend_add(trend, (struct trend_point){ history->changed_us, owner->level },
		  readings_of(owner) - history->in_trend, owner->last_us);
}

static bool is_leak(const struct leaks *leaks, const struct owner *owner, struct growth *growth)
{
	const struct level_history *history = owner->history;
	int64_t ceiling_rise = growth_of(history->first_ceiling, history->last_ceiling);
	struct trend trend = history->trend;

	complete_trend(&trend, owner);
	return trend_is_leak(&trend, leak_types[leaks->kind].min_rise, growth) &&
	       (!known(ceiling_rise) ||
		ceiling_rise >= (growth->to.level - growth->from.level) / 2);
}

/* The samples that have ended since the one with the owner's latest reading. */
static int32_t samples_missed(const struct leaks *leaks, const struct owner *owner)
{
	return (int32_t)((leaks->ended.samples - owner->sample) & SAMPLE_MASK) - 1;
}

/* Counts a reading that holds in the samples that have ended since. */
static void catch_up(const struct leaks *leaks, struct owner *owner)
{
	int32_t missed = MIN(samples_missed(leaks, owner), MAX_ROWS - owner->rows);

	if (!owner->holds || missed <= 0)
		return;
	owner->rows += missed;
	owner->rows_unread += owner->is_unread ? missed : 0;
	owner->last_us = leaks->ended.time_us;
	owner->sample = (uint32_t)(leaks->ended.samples - 1) & SAMPLE_MASK;
	if (owner->history && !owner->is_unread)
		owner->history->available_kb = leaks->ended.available_kb;
}

/* Lists the owner's leak if it has one, and resets the owner. */
static void judge(struct leaks *leaks, struct owner *owner)
{
	struct growth growth;

	catch_up(leaks, owner);
	if (owner->rows >= TREND_MIN_POINTS && owner->last_us - owner->first_us >= TREND_MIN_US) {
		/* A leak could hide in an unread quarter of the history. */
		bool readable = (int64_t)owner->rows_unread * 4 < owner->rows &&
				owner->rows - owner->rows_unread >= TREND_MIN_POINTS;

		leaks->any_judged = true;
		leaks->any_unreadable |= !readable;
	}
	if (owner->history) {
		if (is_leak(leaks, owner, &growth))
			add_leak(leaks, owner, growth);
		identity_free(&owner->history->identity);
		free(owner->history->child);
		free(owner->history);
	}
	*owner = (struct owner){ .key = owner->key };
}

static struct level_history *history_new(const struct owner *owner,
					 const struct leak_reading *reading)
{
	struct level_history *history = xcalloc(1, sizeof(*history));

	history->changed_us = owner->first_us;
	history->first_ceiling = reading->ceiling ? *reading->ceiling : UNKNOWN;
	history->slow_to_collect =
		name_is_slow_to_collect(reading->exe ? reading->exe : reading->identity.comm);
	return history;
}

static void add_level(const struct leaks *leaks, struct owner *owner,
		      const struct leak_reading *reading)
{
	struct level_history *history = owner->history;

	if (readings_of(owner) && reading->level != owner->level) {
		owner->history = history = history ?: history_new(owner, reading);
		complete_trend(&history->trend, owner);
		history->in_trend = readings_of(owner);
		history->changed_us = reading->time_us;
	}
	owner->level = reading->level;
	if (!history)
		return;
	identity_update(&history->identity, &reading->identity);
	keep_text(&history->child, reading->child);
	history->last_ceiling = reading->ceiling ? *reading->ceiling : UNKNOWN;
	history->cgroup_room_kb = reading->cgroup_room_kb ? *reading->cgroup_room_kb : UNKNOWN;
	history->available_kb = leaks->available_kb;
}

void leaks_add(struct leaks *leaks, const struct leak_reading *reading)
{
	struct owner *owner = sorted_get(&leaks->followed, reading->key, sizeof(*owner));

	catch_up(leaks, owner);
	if (owner->start_us != reading->start_us || owner->program_hash != reading->program_hash ||
	    owner->rows == MAX_ROWS)
		judge(leaks, owner);
	if (!owner->rows) {
		owner->start_us = reading->start_us;
		owner->program_hash = reading->program_hash;
		owner->first_us = reading->time_us;
	}
	owner->is_unread = !known(reading->level);
	if (!owner->is_unread)
		add_level(leaks, owner, reading);
	owner->rows++;
	owner->rows_unread += owner->is_unread;
	owner->last_us = reading->time_us;
	owner->sample = (uint32_t)leaks->ended.samples & SAMPLE_MASK;
	owner->holds = reading->holds;
}

/* NULL if it has no history. */
static struct owner *find_owner(struct leaks *leaks, int64_t key)
{
	struct owner *owner = sorted_find(&leaks->followed, key, sizeof(*owner));

	return owner && owner->rows ? owner : NULL;
}

void leaks_pause(struct leaks *leaks, int64_t key)
{
	struct owner *owner = find_owner(leaks, key);

	/* A reading in this very sample is of the PID's next owner. */
	if (!owner || samples_missed(leaks, owner) < 0)
		return;
	catch_up(leaks, owner);
	owner->holds = false;
}

bool leaks_follows(struct leaks *leaks, int64_t key)
{
	return find_owner(leaks, key);
}

bool leaks_pick_growing(struct leaks *leaks, struct process_key *key)
{
	struct owner *owners = leaks->followed.at, *fastest = NULL;
	double per_second = 0;

	for (struct owner *owner = owners; owner < owners + leaks->followed.count; owner++) {
		const struct level_history *history = owner->history;
		struct growth growth;

		catch_up(leaks, owner);
		if (!history || history->was_picked || !is_leak(leaks, owner, &growth) ||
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
	struct owner *owner = find_owner(leaks, key);

	if (owner && (owner->start_us == start_us || !known(owner->start_us)))
		judge(leaks, owner);
}

/* Judges the owners that have gone, and forgets those that have been judged. */
static void sweep(struct leaks *leaks)
{
	struct owner *owners = leaks->followed.at;
	size_t kept = 0;

	for (size_t i = 0; i < leaks->followed.count; i++) {
		struct owner *owner = &owners[i];

		if (!owner->holds && samples_missed(leaks, owner) > GONE_AFTER_SAMPLES &&
		    owner->last_us < leaks->ended.time_us - GONE_AFTER_US)
			judge(leaks, owner);
		if (owner->rows)
			owners[kept++] = *owner;
	}
	leaks->followed.count = kept;
}

void leaks_end_sample(struct leaks *leaks, int64_t now_us)
{
	leaks->ended.time_us = now_us;
	leaks->ended.available_kb = leaks->available_kb;
	leaks->available_kb = UNKNOWN;
	if (++leaks->ended.samples % GONE_AFTER_SAMPLES == 0)
		sweep(leaks);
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
