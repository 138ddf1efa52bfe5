// SPDX-License-Identifier: MIT
#include "findings/loops/streak.h"

#include <stdlib.h>

#define CERTAIN_RESTARTS 20 /* a failing streak this long is a loop whatever came before it */
#define RECOVERY_LIVES 10   /* so many good lives in a row end a streak */

/* A loop has ended once it has had no death for the longer of these two times. */
#define MIN_QUIET_US US_PER_S
#define QUIET_PERIODS 3 /* a back-off doubles the wait */

static void add_ending(struct streak *streak, const struct ending *ending)
{
	for (size_t i = 0; i < streak->ending_count; i++) {
		struct ending *listed = &streak->endings[i];

		if (exit_reason_equal(&listed->exit_reason, &ending->exit_reason)) {
			listed->count += ending->count;
			listed->bad |= ending->bad;
			return;
		}
	}
	if (streak->ending_count == MAX_ENDINGS)
		return;
	streak->endings = xreallocarray(streak->endings, streak->ending_count + 1, sizeof(*ending));
	streak->endings[streak->ending_count++] = *ending;
}

static void add_site(struct streak *streak, const struct crash_site *site)
{
	size_t at = 0;

	while (at < streak->site_count && !crash_site_matches(&streak->sites[at], site))
		at++;
	if (at == MAX_SITES && site->key)
		streak->without_site += site->count;
	if (at == MAX_SITES || !(site->key || site->details.cmdline))
		return;
	if (at == streak->site_count) {
		streak->sites = xreallocarray(streak->sites, at + 1, sizeof(*site));
		streak->sites[streak->site_count++] = (struct crash_site){ 0 };
	}
	crash_site_add(&streak->sites[at], site);
}

static void streak_append(struct streak *streak, const struct streak *later)
{
	bool first = !streak->lives;

	if (!later->lives)
		return;
	streak->last_period_us = first || later->lives > 1
					 ? later->last_period_us
					 : later->last_death_us - streak->last_death_us;
	streak->first_start_us =
		first ? later->first_start_us : MIN(streak->first_start_us, later->first_start_us);
	streak->last_start_us = MAX(streak->last_start_us, later->last_start_us);
	streak->last_death_us = MAX(streak->last_death_us, later->last_death_us);
	streak->lives += later->lives;
	streak->crashed += later->crashed;
	streak->failed += later->failed;
	streak->without_site += later->without_site;
	streak->lifetime_us = add_known(streak->lifetime_us, later->lifetime_us);
	streak->cpu_ns = first ? later->cpu_ns : add_known(streak->cpu_ns, later->cpu_ns);
	if (later->restarter.pid)
		streak->restarter = later->restarter;
	for (size_t i = 0; i < later->ending_count; i++)
		add_ending(streak, &later->endings[i]);
	for (size_t i = 0; i < later->site_count; i++)
		add_site(streak, &later->sites[i]);
}

static void streak_add(struct streak *streak, const struct life *life, bool bad)
{
	struct ending ending = { life->exit_reason, bad, 1 };
	bool killed = known(exit_reason_signal(&life->exit_reason)) ||
		      life->exit_reason.cause == CAUSE_FAULT;
	struct crash_site site = life->site;

	streak_append(streak, &(struct streak){
				      .lives = 1,
				      .crashed = bad && killed,
				      .failed = bad && !killed,
				      .first_start_us = life->start_us,
				      .last_start_us = life->start_us,
				      .last_death_us = life->death_us,
				      .lifetime_us = MAX(life->death_us - life->start_us, 0),
				      .cpu_ns = life->cpu_ns,
				      .endings = &ending,
				      .ending_count = 1,
				      .sites = &site,
				      .site_count = bad,
			      });
}

void streak_clear(struct streak *streak)
{
	while (streak->site_count)
		crash_site_free(&streak->sites[--streak->site_count]);
	free(streak->sites);
	free(streak->endings);
	*streak = (struct streak){ 0 };
}

static int compare_endings(const void *a, const void *b)
{
	const struct ending *first = a, *second = b;
	int order = descending(first->bad, second->bad);

	if (!order)
		order = descending(first->count, second->count);
	return order ? order : exit_reason_compare(&first->exit_reason, &second->exit_reason);
}

static int compare_sites(const void *a, const void *b)
{
	const struct crash_site *first = a, *second = b;
	int order = descending(first->key != 0, second->key != 0);

	if (!order)
		order = descending(first->count, second->count);
	return order ? order : descending(first->key, second->key);
}

static bool nearly_all(int64_t part, int64_t whole)
{
	return part * 10 >= whole * 9;
}

static bool has_become_loop(const struct history *history)
{
	const struct streak *streak = &history->current;

	if (history->restarts < MIN_RESTARTS)
		return false;
	if (streak->crashed * 2 > streak->lives)
		return true;
	return nearly_all(streak_bad_lives(streak), streak->lives) &&
	       (history->restarts >= CERTAIN_RESTARTS ||
		nearly_all(history->bad_lives, history->lives));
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

static void add_good(struct history *history, const struct life *life)
{
	history->lives++;
	if (history->current.lives)
		streak_add(&history->clean, life, false);
	if (history->clean.lives == RECOVERY_LIVES)
		end_streak(history);
}

static void add_bad(struct history *history, const struct life *life)
{
	struct streak *current = &history->current;

	history->lives++;
	history->bad_lives++;
	/* A streak takes in the good lives between its bad ones only while most stay bad. */
	if ((streak_bad_lives(current) + 1) * 2 <= current->lives + history->clean.lives + 1)
		end_streak(history);
	streak_append(current, &history->clean);
	streak_clear(&history->clean);
	streak_add(current, life, true);
	if (!history->restarts)
		history->first_death_us = life->death_us;
	/* Workers run side by side, and each new one replaces one that has died. */
	if (!history->restarts || life->start_us >= (life->is_worker ? history->first_death_us
								     : history->restart_death_us)) {
		history->restarts++;
		history->restart_death_us = life->death_us;
	}
	history->looping |= has_become_loop(history);
}

static void forget_stopped(struct history *history)
{
	if (history->last_stopped)
		crash_site_free(&history->last_stopped->site);
	free(history->last_stopped);
}

static void keep_stopped(struct history *history, const struct life *life)
{
	forget_stopped(history);
	history->last_stopped = xcalloc(1, sizeof(*life));
	*history->last_stopped = *life;
	history->last_stopped->site = (struct crash_site){ 0 };
	crash_site_add(&history->last_stopped->site, &life->site);
}

void history_add(struct history *history, const struct life *life)
{
	const struct life *earlier = life_may_be_bad(life) ? history->last_stopped : NULL;
	bool dismissed = earlier && life_was_dismissed_with(life, earlier);
	bool replaces =
		earlier && !dismissed && !history->dismissed && life_replaces(life, earlier);
	bool undecided = life->kind == LIFE_STOPPED || life->kind == LIFE_DOUBTFUL;

	if (history->held && history->last_stopped)
		(replaces ? add_bad : add_good)(history, history->last_stopped);
	history->held = undecided && !replaces && !dismissed;
	if (!history->held)
		(life_may_be_bad(life) && !dismissed ? add_bad : add_good)(history, life);
	if (!undecided)
		return;
	keep_stopped(history, life);
	history->dismissed = dismissed;
}

void history_clear(struct history *history)
{
	end_streak(history);
	streak_clear(&history->past);
	forget_stopped(history);
	*history = (struct history){ 0 };
}

int64_t history_loop_lives(const struct history *history)
{
	return history->past.lives + (history->looping ? history->current.lives : 0);
}

int64_t history_bad_loop_lives(const struct history *history)
{
	return streak_bad_lives(&history->past) +
	       (history->looping ? streak_bad_lives(&history->current) : 0);
}

struct streak history_loop(const struct history *history)
{
	struct streak all = { 0 };

	streak_append(&all, &history->past);
	if (history->looping)
		streak_append(&all, &history->current);
	if (all.site_count)
		qsort(all.sites, all.site_count, sizeof(*all.sites), compare_sites);
	if (all.ending_count)
		qsort(all.endings, all.ending_count, sizeof(*all.endings), compare_endings);
	return all;
}

bool history_goes_on(const struct history *history, int64_t now_us)
{
	const struct streak *streak = &history->current;
	int64_t period_us = MAX(streak_period_us(streak), streak->last_period_us);
	bool recovered = history->clean.lives && streak_bad_lives(streak) == streak->lives;

	return history->looping && !recovered &&
	       (now_us - streak->last_death_us) / QUIET_PERIODS <=
		       MAX(period_us, MIN_QUIET_US / QUIET_PERIODS);
}
