// SPDX-License-Identifier: MIT
#include "analysis/leaks.h"

#include "analysis/names.h"
#include "base/hash.h"

/* Where exits are not watched, a process is taken to have ended after so long without a row. */
#define PATIENCE_SAMPLES 16
#define PATIENCE_US (30 * US_PER_S)

/* What is kept only once a process's memory has changed. */
struct changing {
	struct trend trend;
	struct identity identity;
	bool slow_to_collect;
};

/* One process while it runs one program. The recorder has one for each, so it is kept small. */
struct followed {
	int64_t pid;
	int64_t start_us;
	int64_t first_us;
	int64_t last_us;
	int64_t level_kb; /* of all readings, until there is `changing` */
	struct changing *changing;
	int32_t rows; /* 0 once it has been judged */
	int32_t rows_unread;
	uint32_t program_hash;
	int32_t samples_missed;
};

/*
 * What the process has taken for itself and keeps, in memory or in swap. Not USS, which rises as a
 * mapped file is read or a child stops sharing a page, and falls at each fork.
 */
static int64_t own_kb(const struct rollup *memory)
{
	int64_t kb = memory->anonymous;

	if (!known(kb))
		return UNKNOWN;
	kb -= MIN(MAX(memory->lazy_free, 0), kb);
	kb = add_known(kb, known(memory->swap_pss) ? memory->swap_pss : memory->swap);
	return add_known(kb, memory->private_hugetlb);
}

static int compare_leaks(const void *a, const void *b)
{
	double first = ((const struct leak *)a)->growth.kb_per_second;
	double second = ((const struct leak *)b)->growth.kb_per_second;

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
		if (leak->growth.kb_per_second > listed->growth.kb_per_second) {
			listed->pid = leak->pid;
			listed->growth = leak->growth;
		}
		listed->may_be_warm_up &= leak->may_be_warm_up;
		listed->first_us = MIN(listed->first_us, leak->first_us);
		listed->last_us = MAX(listed->last_us, leak->last_us);
		listed->runs++;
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
		.identity = changing->identity,
		.pid = process->pid,
		.growth = growth,
		.may_be_warm_up = brief && (young || changing->slow_to_collect),
		.runs = 1,
		.first_us = process->first_us,
		.last_us = process->last_us,
	};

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
		if (trend_is_leak(&process->changing->trend, &growth))
			add_leak(leaks, process, growth);
		identity_free(&process->changing->identity);
		free(process->changing);
	}
	*process = (struct followed){ .pid = process->pid };
}

static void add_reading(struct followed *process, const struct row *row, int64_t kb)
{
	const struct identity identity = identity_of(row);
	int32_t readings = process->rows - process->rows_unread;
	struct changing *changing = process->changing;

	if (!changing && (!readings || kb == process->level_kb)) {
		process->level_kb = kb;
		return;
	}
	if (!changing) {
		process->changing = changing = xcalloc(1, sizeof(*changing));
		changing->slow_to_collect =
			name_is_slow_to_collect(row->exe ? row->exe : row->comm);
		trend_begin_level(&changing->trend, process->level_kb, readings, process->first_us,
				  process->last_us);
	}
	if (!changing->identity.comm || identity_compare(&changing->identity, &identity)) {
		identity_free(&changing->identity);
		changing->identity = identity_copy(&identity);
	}
	trend_add(&changing->trend, (struct trend_point){ row->time_us, kb });
}

static void add_live(struct leaks *leaks, const struct row *row)
{
	uint32_t program_hash = text_hash(row_program(row)) + (uint32_t)row->execs;
	int64_t kb = own_kb(&row->memory);
	struct followed *process;

	if (known(row->memory_owner) || (!known(kb) && row_is_kernel_thread(row)))
		return;
	process = sorted_get(&leaks->followed, row->pid, sizeof(*process));
	if (process->start_us != row->start_us || process->program_hash != program_hash ||
	    process->rows == INT32_MAX)
		judge(leaks, process);
	if (!process->rows) {
		process->start_us = row->start_us;
		process->program_hash = program_hash;
		process->first_us = row->time_us;
	}
	if (known(kb))
		add_reading(process, row, kb);
	process->rows++;
	process->rows_unread += !known(kb);
	process->last_us = row->time_us;
	process->samples_missed = 0;
}

void leaks_add(struct leaks *leaks, const struct row *row, bool wanted)
{
	struct followed *process;

	if (row->event == EVENT_LIVE && wanted) {
		add_live(leaks, row);
		return;
	}
	process = sorted_find(&leaks->followed, row->pid, sizeof(*process));
	if (process && process->start_us == row->start_us)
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
