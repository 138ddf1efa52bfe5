// SPDX-License-Identifier: MIT
#include "findings/leaks/leaks.h"

#include <stdio.h>
#include <stdlib.h>

#include "model/measured.h"
#include "model/names.h"

/* Where exits are not watched, a process is taken to have ended after so long without a row. */
#define PATIENCE_SAMPLES 16
#define PATIENCE_US (30 * US_PER_S)

const struct leak_type leak_types[LEAK_KINDS] = {
	[LEAK_MEMORY] = { "memory", 1024, TOO_SHORT_FOR_LEAKS | UNREAD_MEMORY, 0 },
	[LEAK_FILES] = { "files", 8, TOO_SHORT_FOR_LEAKS | NO_OPEN_FILES, 4 },
	[LEAK_PROCESSES] = { "processes", 5, TOO_SHORT_FOR_LEAKS | NO_LIVE_PARENTS, 64 },
	[LEAK_ZOMBIES] = { "zombies", 5, TOO_SHORT_FOR_LEAKS | NO_ZOMBIES, 32 },
	[LEAK_KERNEL] = { "kernel", 8192, NO_MACHINE_ROWS | TOO_SHORT_FOR_SLAB, 0 },
};

/* What is kept only once the level has changed. */
struct changing {
	struct trend trend;
	struct identity identity;
	char *child;
	bool slow_to_collect;
};

/* One owner while it runs one program. The recorder has two for each process: keep it small. */
struct followed {
	int64_t key;
	int64_t start_us;
	int64_t first_us;
	int64_t last_us;
	int64_t level; /* of all readings, until there is `changing` */
	struct changing *changing;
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

/* Returns whether it was another run of one that is listed. Processes side by side stay apart. */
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

static void add_leak(struct leaks *leaks, const struct followed *process, struct growth growth)
{
	const struct changing *changing = process->changing;
	bool brief = growth.to.time_us - growth.from.time_us <= WARM_UP_US;
	bool young =
		!known(process->start_us) || growth.from.time_us - process->start_us <= WARM_UP_US;
	struct leak leak = {
		.kind = leaks->kind,
		.identity = changing->identity,
		.pid = process->key > 0 ? process->key : UNKNOWN,
		.growth = growth,
		.may_be_warm_up = brief && (young || changing->slow_to_collect) &&
				  leaks->kind != LEAK_ZOMBIES,
		.lives = 1,
		.first_us = process->first_us,
		.last_us = process->last_us,
	};

	snprintf(leak.child, sizeof(leak.child), "%s", changing->child ? changing->child : "");
	if ((brief && name_is_batch_tool(identity_name(&leak.identity))) ||
	    merge_leak(leaks, &leak))
		return;
	leak.identity = identity_copy(&leak.identity);
	leaks->at = grow_array(leaks->at, leaks->count, sizeof(leak));
	leaks->at[leaks->count++] = leak;
	if (leaks->count == 2 * MAX_LEAKS)
		keep_fastest(leaks);
}

/* Leaves it empty. */
static void judge(struct leaks *leaks, struct followed *process)
{
	struct growth growth;

	if (process->rows >= TREND_MIN_POINTS &&
	    process->last_us - process->first_us >= TREND_MIN_US) {
		/* A leak need take up only a quarter of the history, and could hide in that. */
		bool readable = (int64_t)process->rows_unread * 4 < process->rows &&
				process->rows - process->rows_unread >= TREND_MIN_POINTS;

		leaks->any_judged = true;
		leaks->any_unreadable |= !readable;
	}
	if (process->changing) {
		if (trend_is_leak(&process->changing->trend, leak_types[leaks->kind].min_rise,
				  &growth))
			add_leak(leaks, process, growth);
		identity_free(&process->changing->identity);
		free(process->changing->child);
		free(process->changing);
	}
	*process = (struct followed){ .key = process->key };
}

static void add_level(struct followed *process, const struct leak_reading *reading)
{
	int32_t readings = process->rows - process->rows_unread;
	struct changing *changing = process->changing;

	if (!changing && (!readings || reading->level == process->level)) {
		process->level = reading->level;
		return;
	}
	if (!changing) {
		process->changing = changing = xcalloc(1, sizeof(*changing));
		changing->slow_to_collect = name_is_slow_to_collect(
			reading->exe ? reading->exe : reading->identity.comm);
		trend_begin_level(&changing->trend, process->level, readings, process->first_us,
				  process->last_us);
	}
	if (!changing->identity.comm || identity_compare(&changing->identity, &reading->identity)) {
		identity_free(&changing->identity);
		changing->identity = identity_copy(&reading->identity);
	}
	keep_text(&changing->child, reading->child);
	trend_add(&changing->trend, (struct trend_point){ reading->time_us, reading->level });
}

void leaks_add(struct leaks *leaks, const struct leak_reading *reading)
{
	struct followed *process = sorted_get(&leaks->followed, reading->key, sizeof(*process));

	if (process->start_us != reading->start_us ||
	    process->program_hash != reading->program_hash || process->rows == INT32_MAX)
		judge(leaks, process);
	if (!process->rows) {
		process->start_us = reading->start_us;
		process->program_hash = reading->program_hash;
		process->first_us = reading->time_us;
	}
	if (known(reading->level))
		add_level(process, reading);
	process->rows++;
	process->rows_unread += !known(reading->level);
	process->last_us = reading->time_us;
	process->samples_missed = 0;
}

bool leaks_follows(struct leaks *leaks, int64_t key)
{
	return sorted_find(&leaks->followed, key, sizeof(struct followed));
}

void leaks_end_history(struct leaks *leaks, int64_t key, int64_t start_us)
{
	struct followed *process = sorted_find(&leaks->followed, key, sizeof(*process));

	if (process && (process->start_us == start_us || !known(process->start_us)))
		judge(leaks, process);
}

void leaks_end_sample(struct leaks *leaks, int64_t now_us)
{
	struct followed *processes = leaks->followed.at;
	size_t kept = 0;

	for (size_t i = 0; i < leaks->followed.count; i++) {
		struct followed *process = &processes[i];

		if (process->samples_missed <= PATIENCE_SAMPLES)
			process->samples_missed++;
		else if (process->last_us < now_us - PATIENCE_US)
			judge(leaks, process);
		if (process->rows)
			processes[kept++] = *process;
	}
	leaks->followed.count = kept;
}

void leaks_finish(struct leaks *leaks)
{
	for (size_t i = 0; i < leaks->followed.count; i++)
		judge(leaks, (struct followed *)leaks->followed.at + i);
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
