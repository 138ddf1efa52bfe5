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
#define MAX_GOOD_SERIES 4096
#define LOOPS_SPARED 16
#define MAX_WRAPPERS 4
#define PARENT_SLOTS 256
#define KEY_BYTES 320

/* A series that has had only good runs. Most are such, so it is kept small. */
struct good_series {
	UT_hash_handle hh;
	int64_t runs;
	char key[];
};

/* A series that has had a bad run. */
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
	char key[];
};

/* The name, then the parent's, each with its NUL. */
struct series_key {
	char bytes[KEY_BYTES];
	size_t length;
};

/* A process whose child has just ended badly. If it ends too, it was only a wrapper. */
struct parent {
	int64_t pid;
	int64_t status; /* as a shell would pass it on */
	struct series *series;
	size_t depth;
};

struct loops {
	/* Apart, so that no number of good programs can push out a bad one. */
	struct good_series *good;
	struct series *series; /* the one that ran longest ago first */
	struct parent parents[PARENT_SLOTS];
	int64_t dropped;
	int64_t forgotten;
};

struct loops *loops_new(void)
{
	return xcalloc(1, sizeof(struct loops));
}

void loops_free(struct loops *loops)
{
	if (!loops)
		return;
	HASH_RELEASE(loops->good, free);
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

/*
 * The commonest exit reason is found by a Boyer-Moore majority vote, which needs no list of
 * them.
 */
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

static bool is_loop(const struct series *series)
{
	return series->past.runs || is_looping(series);
}

static void move_to_end(struct loops *loops, struct series *series)
{
	unsigned int length = series->hh.keylen;

	if (!series->hh.next)
		return;
	HASH_REMOVE(loops->series, series);
	HASH_ADD_KEYPTR(hh, loops->series, series->key, length, series);
}

/* Drops the series that ran longest ago, passing over a few loops to find one that is none. */
static void make_room(struct loops *loops)
{
	struct series *victim;

	for (int spared = 0; spared < LOOPS_SPARED && is_loop(loops->series); spared++)
		move_to_end(loops, loops->series);
	victim = loops->series;
	if (is_loop(victim))
		loops->dropped++;
	else if (victim->current.runs)
		loops->forgotten++;
	for (size_t i = 0; i < PARENT_SLOTS; i++)
		if (loops->parents[i].series == victim)
			loops->parents[i].series = NULL;
	HASH_REMOVE(loops->series, victim);
	free(victim);
}

static void make_key(struct series_key *key, const struct row *row)
{
	const char *parent = row->parent_comm ? row->parent_comm : "";
	char *end = mempcpy(key->bytes, row->comm, strnlen(row->comm, KEY_BYTES - 66));

	*end++ = '\0';
	end = mempcpy(end, parent, strnlen(parent, 64));
	*end++ = '\0';
	key->length = (size_t)(end - key->bytes);
}

static void count_good_run(struct loops *loops, const struct series_key *key)
{
	struct good_series *good;

	HASH_FIND(hh, loops->good, key->bytes, key->length, good);
	if (!good) {
		/* Forgetting good runs hides no loop. A failing one is then found sooner. */
		if (HASH_COUNT(loops->good) == MAX_GOOD_SERIES)
			HASH_RELEASE(loops->good, free);
		good = xcalloc(1, sizeof(*good) + key->length);
		memcpy(good->key, key->bytes, key->length);
		HASH_ADD_KEYPTR(hh, loops->good, good->key, key->length, good);
	}
	good->runs++;
}

/* For its first bad run. It takes over the count of the good ones. */
static struct series *add_series(struct loops *loops, const struct series_key *key)
{
	struct series *series = xcalloc(1, sizeof(*series) + key->length);
	struct good_series *good;

	if (HASH_COUNT(loops->series) == MAX_SERIES)
		make_room(loops);
	memcpy(series->key, key->bytes, key->length);
	series->query = name_is_query(series->key);
	HASH_ADD_KEYPTR(hh, loops->series, series->key, key->length, series);
	HASH_FIND(hh, loops->good, key->bytes, key->length, good);
	if (good) {
		series->runs = good->runs;
		HASH_REMOVE(loops->good, good);
		free(good);
	}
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
	if (shell_status(row) != parent.status)
		return false;
	/* A script that gives up because its grep found nothing has failed in its own right. */
	subshell = row->parent_comm && strcmp(row->comm, row->parent_comm) == 0;
	return !parent.series->query || parent.status > 128 || subshell ||
	       name_is_wrapper(row->comm);
}

/* SIGPIPE is how a pipeline tells a writer that it has seen enough. */
static bool was_killed(const struct row *row)
{
	return known(row->signal) && row->signal != SIGPIPE;
}

static struct streak single_run(const struct row *row)
{
	struct streak run = {
		.runs = 1,
		.crashed = was_killed(row),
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
	bool bad = was_killed(row) || row->exit_code > 0;
	struct series_key key;
	struct series *series;
	struct streak run;

	if (!known(shell_status(row)) || !known(row->start_us) || unwrap(loops, row))
		return;
	make_key(&key, row);
	HASH_FIND(hh, loops->series, key.bytes, key.length, series);
	if (!series && !bad) {
		count_good_run(loops, &key);
		return;
	}
	if (series)
		move_to_end(loops, series);
	else
		series = add_series(loops, &key);
	run = single_run(row);
	series->runs++;
	if (!bad) {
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

	if (!order)
		order = strcmp(first->comm, second->comm);
	return order ? order : strcmp(first->parent_comm, second->parent_comm);
}

struct loop_list loops_find(const struct loops *loops)
{
	struct loop_list list = { .at = grow_array(NULL, 0, sizeof(*list.at)),
				  .dropped = loops->dropped,
				  .forgotten = loops->forgotten };

	for (const struct series *series = loops->series; series; series = series->hh.next) {
		struct streak streak;

		if (!is_loop(series))
			continue;
		streak = looped(series);
		list.at = grow_array(list.at, list.count, sizeof(*list.at));
		list.at[list.count++] = (struct crash_loop){
			.comm = series->key,
			.parent_comm = strchr(series->key, '\0') + 1,
			.kind = is_crashing(&streak) ? LOOP_CRASH : LOOP_FAILING,
			.restarter = series->ancestors[series->restarter],
			.streak = streak,
		};
	}
	qsort(list.at, list.count, sizeof(*list.at), compare_loops);
	return list;
}
