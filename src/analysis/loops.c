// SPDX-License-Identifier: MIT
#include "analysis/loops.h"

#include <signal.h>
#include <stdio.h>

#include "analysis/names.h"
#include "base/hash.h"

#define MIN_RESTARTS 5
#define CERTAIN_RESTARTS 20 /* a failing streak this long counts whatever came before it */
#define RECOVERY_RUNS 10
#define MIN_FAILING_US (US_PER_S / 4)
#define MAX_SERIES 512
#define MAX_LOOPS (MAX_SERIES / 2)
#define MAX_WRAPPERS 4
#define PARENT_SLOTS 256
#define KEY_BYTES 320

/* The runs of one program under parents of one name. */
struct series {
	UT_hash_handle hh;
	bool query;
	int64_t runs;
	int64_t failed;

	struct streak past; /* earlier streaks that were loops */
	struct streak current;
	int64_t restarts; /* bad runs in `current` that began after the one before had died */
	int64_t restart_death_us;
	struct streak clean; /* good runs since the last bad one */

	struct ancestor ancestors[MAX_WRAPPERS]; /* of the last bad run, parent first */
	size_t restarter;
	char key[]; /* the name, then the parent's */
};

/* A process whose child has just ended badly. If it ends too, it was only a wrapper. */
struct parent {
	int64_t pid;
	int64_t status; /* as a shell would pass it on */
	struct series *series;
	size_t depth;
};

struct loops {
	struct series *series; /* least recently used first */
	struct parent parents[PARENT_SLOTS];
	int64_t dropped;
};

struct loops *loops_new(void)
{
	return xcalloc(1, sizeof(struct loops));
}

void loops_free(struct loops *loops)
{
	if (loops)
		HASH_RELEASE(loops->series, free);
	free(loops);
}

static bool nearly_all(int64_t part, int64_t whole)
{
	return part * 10 >= whole * 9;
}

static bool is_crashing(const struct streak *streak)
{
	return streak->crashed * 2 > streak->runs;
}

static bool is_looping(const struct series *series)
{
	const struct streak *streak = &series->current;

	if (series->restarts < MIN_RESTARTS)
		return false;
	if (is_crashing(streak))
		return true;
	return !series->query && nearly_all(streak->failed + streak->crashed, streak->runs) &&
	       streak->last_death_us - streak->first_start_us >= MIN_FAILING_US &&
	       (series->restarts >= CERTAIN_RESTARTS || nearly_all(series->failed, series->runs));
}

/* The endings are put to a Boyer-Moore majority vote, which needs no list of them. */
static void merge(struct streak *into, const struct streak *later)
{
	if (!into->runs) {
		*into = *later;
		return;
	}
	if (!later->runs)
		return;
	into->runs += later->runs;
	into->crashed += later->crashed;
	into->failed += later->failed;
	into->first_start_us = MIN(into->first_start_us, later->first_start_us);
	into->last_start_us = MAX(into->last_start_us, later->last_start_us);
	into->last_death_us = MAX(into->last_death_us, later->last_death_us);
	into->lifetime_us = add_known(into->lifetime_us, later->lifetime_us);
	into->cpu_ns = add_known(into->cpu_ns, later->cpu_ns);
	into->mixed_exit_reasons |= later->mixed_exit_reasons;
	if (exit_reason_equal(&into->exit_reason, &later->exit_reason)) {
		into->exit_reason_lead += later->exit_reason_lead;
		return;
	}
	into->mixed_exit_reasons = true;
	if (later->exit_reason_lead > into->exit_reason_lead)
		into->exit_reason = later->exit_reason;
	into->exit_reason_lead = llabs(into->exit_reason_lead - later->exit_reason_lead);
}

static struct streak looped(const struct series *series)
{
	struct streak all = series->past;

	if (is_looping(series))
		merge(&all, &series->current);
	return all;
}

/* Drops the series used least recently, sparing loops unless they fill half the table. */
static void make_room(struct loops *loops)
{
	struct series *victim = loops->series;

	for (int spared = 0; victim && looped(victim).runs && spared < MAX_LOOPS; spared++)
		victim = victim->hh.next;
	if (!victim)
		return;
	loops->dropped += looped(victim).runs != 0;
	for (size_t i = 0; i < PARENT_SLOTS; i++)
		if (loops->parents[i].series == victim)
			loops->parents[i].series = NULL;
	HASH_DEL(loops->series, victim);
	free(victim);
}

static struct series *find_series(struct loops *loops, const struct row *row)
{
	const char *comm = row->comm ? row->comm : "";
	const char *parent = row->parent_comm ? row->parent_comm : "";
	char key[KEY_BYTES] = "", *end = key;
	struct series *series;
	size_t bytes;

	end = (char *)mempcpy(end, comm, strnlen(comm, KEY_BYTES - 66)) + 1;
	end = (char *)mempcpy(end, parent, strnlen(parent, 64)) + 1;
	bytes = (size_t)(end - key);
	HASH_FIND(hh, loops->series, key, bytes, series);
	if (series && !series->hh.next)
		return series;
	if (series) {
		HASH_DEL(loops->series, series);
	} else {
		if (HASH_COUNT(loops->series) == MAX_SERIES)
			make_room(loops);
		series = xcalloc(1, sizeof(*series) + bytes);
		memcpy(series->key, key, bytes);
		series->query = name_is_query(comm);
	}
	HASH_ADD_KEYPTR(hh, loops->series, series->key, bytes, series);
	return series;
}

static int64_t shell_status(const struct row *row)
{
	return known(row->signal) ? 128 + row->signal : row->exit_code;
}

/* The restarter is the nearest ancestor that two runs in a row have in common. */
static void note_ancestor(struct loops *loops, struct series *series, size_t depth,
			  const struct row *child, int64_t status)
{
	struct ancestor *ancestor = &series->ancestors[depth];

	if (!known(child->ppid))
		return;
	if (ancestor->pid == child->ppid) {
		series->restarter = depth;
	} else {
		ancestor->pid = child->ppid;
		snprintf(ancestor->comm, sizeof(ancestor->comm), "%s",
			 child->parent_comm ? child->parent_comm : "");
	}
	loops->parents[child->ppid % PARENT_SLOTS] =
		(struct parent){ child->ppid, status, series, depth };
}

/* Returns whether the row only passes on how its child ended, which is counted already. */
static bool unwrap(struct loops *loops, const struct row *row)
{
	struct parent *slot = &loops->parents[row->pid % PARENT_SLOTS], parent = *slot;
	bool subshell;

	if (!parent.series || parent.pid != row->pid)
		return false;
	slot->series = NULL;
	if (parent.depth + 1 < MAX_WRAPPERS)
		note_ancestor(loops, parent.series, parent.depth + 1, row, parent.status);
	if (shell_status(row) != parent.status || !row->comm)
		return false;
	/* A script that gives up because its grep found nothing has failed in its own right. */
	subshell = row->parent_comm && strcmp(row->comm, row->parent_comm) == 0;
	return !parent.series->query || parent.status > 128 || subshell ||
	       name_is_wrapper(row->comm);
}

static struct streak single_run(const struct row *row)
{
	struct streak run = {
		.runs = 1,
		/* SIGPIPE is how a pipeline tells a writer that it has seen enough. */
		.crashed = known(row->signal) && row->signal != SIGPIPE,
		.failed = row->exit_code > 0,
		.first_start_us = row->start_us,
		.last_start_us = row->start_us,
		.last_death_us = row->time_us,
		.lifetime_us = MAX(row->time_us - row->start_us, 0),
		.cpu_ns = row->runtime_ns,
	};

	run.exit_reason_lead = run.crashed || run.failed;
	exit_reason_from_row(&run.exit_reason, row);
	return run;
}

static void add_good_run(struct series *series, const struct streak *run)
{
	if (!series->current.runs)
		return;
	merge(&series->clean, run);
	if (series->clean.runs < RECOVERY_RUNS)
		return;
	series->past = looped(series);
	series->current.runs = series->clean.runs = series->restarts = 0;
}

static void add_bad_run(struct series *series, const struct streak *run)
{
	merge(&series->current, &series->clean);
	merge(&series->current, run);
	series->clean.runs = 0;
	if (!series->restarts || run->first_start_us >= series->restart_death_us) {
		series->restarts++;
		series->restart_death_us = run->last_death_us;
	}
}

void loops_add(struct loops *loops, const struct row *row)
{
	struct series *series;
	struct streak run;

	if (!known(row->cause) || !known(row->start_us) || !known(row->time_us) ||
	    !known(row->pid) || unwrap(loops, row))
		return;
	series = find_series(loops, row);
	run = single_run(row);
	series->runs++;
	if (!run.crashed && !run.failed) {
		add_good_run(series, &run);
		return;
	}
	series->failed++;
	add_bad_run(series, &run);
	note_ancestor(loops, series, 0, row, shell_status(row));
}

static int compare_loops(const void *a, const void *b)
{
	const struct crash_loop *first = a, *second = b;
	int order = descending(first->streak.runs, second->streak.runs);

	return order ? order : strcmp(first->comm, second->comm);
}

size_t loops_find(const struct loops *loops, struct crash_loop **found)
{
	size_t count = 0;

	*found = xcalloc(HASH_COUNT(loops->series), sizeof(**found));
	for (const struct series *series = loops->series; series; series = series->hh.next) {
		struct streak streak = looped(series);

		if (!streak.runs)
			continue;
		(*found)[count++] = (struct crash_loop){
			.comm = series->key,
			.parent_comm = strchr(series->key, '\0') + 1,
			.kind = is_crashing(&streak) ? LOOP_CRASH : LOOP_FAILING,
			.restarter = series->ancestors[series->restarter],
			.streak = streak,
		};
	}
	qsort(*found, count, sizeof(**found), compare_loops);
	return count;
}

int64_t loops_dropped(const struct loops *loops)
{
	return loops->dropped;
}
