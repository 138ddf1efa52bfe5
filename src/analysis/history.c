// SPDX-License-Identifier: MIT
#include "analysis/history.h"

#include <stdlib.h>

#define CERTAIN_RESTARTS 20 /* a failing streak this long counts whatever came before it */
#define RECOVERY_RUNS 10
#define MIN_PATIENCE_US US_PER_S
#define PATIENCE_PERIODS 3 /* a back-off doubles the wait */

static bool nearly_all(int64_t part, int64_t whole)
{
	return part * 10 >= whole * 9;
}

static bool has_become_loop(const struct history *history)
{
	const struct streak *streak = &history->current;

	if (history->restarts < MIN_RESTARTS)
		return false;
	if (streak->crashed * 2 > streak->runs)
		return true;
	return !history->query && nearly_all(streak_bad_runs(streak), streak->runs) &&
	       (history->restarts >= CERTAIN_RESTARTS ||
		nearly_all(history->bad_runs, history->runs));
}

static void end_streak(struct history *history)
{
	if (history->looping)
		streak_append(&history->past, &history->current);
	streak_clear(&history->current);
	streak_clear(&history->clean);
	history->looping = false;
	history->restarts = 0;
}

static void add_good(struct history *history, const struct run *run)
{
	history->runs++;
	if (history->current.runs)
		streak_add(&history->clean, run, false);
	if (history->clean.runs == RECOVERY_RUNS)
		end_streak(history);
}

static void add_bad(struct history *history, const struct run *run)
{
	struct streak *current = &history->current;

	history->runs++;
	history->bad_runs++;
	/* A streak takes in the good runs between its bad ones only while most stay bad. */
	if ((streak_bad_runs(current) + 1) * 2 <= current->runs + history->clean.runs + 1)
		end_streak(history);
	streak_append(current, &history->clean);
	streak_clear(&history->clean);
	streak_add(current, run, true);
	if (!history->restarts || run->start_us >= history->restart_death_us) {
		history->restarts++;
		history->restart_death_us = run->death_us;
	}
	history->looping |= has_become_loop(history);
}

static void forget_stopped(struct history *history)
{
	if (history->last_stopped)
		place_free(&history->last_stopped->place);
	free(history->last_stopped);
}

static void keep_stopped(struct history *history, const struct run *run)
{
	forget_stopped(history);
	history->last_stopped = xcalloc(1, sizeof(*run));
	*history->last_stopped = *run;
	history->last_stopped->place = (struct place){ 0 };
	place_add(&history->last_stopped->place, &run->place);
}

void history_add(struct history *history, const struct run *run)
{
	bool replaces = history->last_stopped && run->kind != RUN_GOOD &&
			run_replaces(run, history->last_stopped);

	if (history->held)
		(replaces ? add_bad : add_good)(history, history->last_stopped);
	history->held = run->kind == RUN_STOPPED && !replaces;
	if (!history->held)
		(run->kind == RUN_GOOD ? add_good : add_bad)(history, run);
	if (run->kind == RUN_STOPPED)
		keep_stopped(history, run);
}

void history_clear(struct history *history)
{
	end_streak(history);
	streak_clear(&history->past);
	forget_stopped(history);
	*history = (struct history){ 0 };
}

int64_t history_loop_runs(const struct history *history)
{
	return history->past.runs + (history->looping ? history->current.runs : 0);
}

int64_t history_bad_loop_runs(const struct history *history)
{
	return streak_bad_runs(&history->past) +
	       (history->looping ? streak_bad_runs(&history->current) : 0);
}

struct streak history_loop(const struct history *history)
{
	struct streak all = { 0 };

	streak_append(&all, &history->past);
	if (history->looping)
		streak_append(&all, &history->current);
	streak_sort(&all);
	return all;
}

bool history_goes_on(const struct history *history, int64_t now_us)
{
	const struct streak *streak = &history->current;
	int64_t period_us = MAX(streak_period_us(streak), streak->last_period_us);
	bool recovered = history->clean.runs && streak_bad_runs(streak) == streak->runs;

	return history->looping && !recovered &&
	       (now_us - streak->last_death_us) / PATIENCE_PERIODS <=
		       MAX(period_us, MIN_PATIENCE_US / PATIENCE_PERIODS);
}
