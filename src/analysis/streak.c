// SPDX-License-Identifier: MIT
#include "analysis/streak.h"

#include <stdlib.h>

static void add_ending(struct streak *streak, const struct ending *ending)
{
	for (size_t i = 0; i < streak->ending_count; i++) {
		struct ending *known_one = &streak->endings[i];

		if (exit_reason_equal(&known_one->exit_reason, &ending->exit_reason)) {
			known_one->count += ending->count;
			known_one->bad |= ending->bad;
			return;
		}
	}
	if (streak->ending_count == MAX_ENDINGS)
		return;
	streak->endings = xreallocarray(streak->endings, streak->ending_count + 1, sizeof(*ending));
	streak->endings[streak->ending_count++] = *ending;
}

static void add_place(struct streak *streak, const struct place *place)
{
	size_t at = 0;

	while (at < streak->place_count && streak->places[at].key != place->key)
		at++;
	if (at == MAX_PLACES && place->key)
		streak->unplaced += place->count;
	if (at == MAX_PLACES || !(place->key || place->clues.cmdline))
		return;
	if (at == streak->place_count) {
		streak->places = xreallocarray(streak->places, at + 1, sizeof(*place));
		streak->places[streak->place_count++] = (struct place){ 0 };
	}
	place_add(&streak->places[at], place);
}

void streak_append(struct streak *streak, const struct streak *later)
{
	bool first = !streak->runs;

	if (!later->runs)
		return;
	streak->last_period_us = first || later->runs > 1
					 ? later->last_period_us
					 : later->last_death_us - streak->last_death_us;
	streak->first_start_us =
		first ? later->first_start_us : MIN(streak->first_start_us, later->first_start_us);
	streak->last_start_us = MAX(streak->last_start_us, later->last_start_us);
	streak->last_death_us = MAX(streak->last_death_us, later->last_death_us);
	streak->runs += later->runs;
	streak->crashed += later->crashed;
	streak->failed += later->failed;
	streak->unplaced += later->unplaced;
	streak->lifetime_us = add_known(streak->lifetime_us, later->lifetime_us);
	streak->cpu_ns = first ? later->cpu_ns : add_known(streak->cpu_ns, later->cpu_ns);
	if (later->restarter.pid)
		streak->restarter = later->restarter;
	for (size_t i = 0; i < later->ending_count; i++)
		add_ending(streak, &later->endings[i]);
	for (size_t i = 0; i < later->place_count; i++)
		add_place(streak, &later->places[i]);
}

void streak_add(struct streak *streak, const struct run *run, bool bad)
{
	struct ending ending = { run->exit_reason, bad, 1 };
	bool killed = known(run->exit_reason.signal) || run->exit_reason.cause == CAUSE_FAULT;
	struct place place = run->place;

	streak_append(streak, &(struct streak){
				      .runs = 1,
				      .crashed = bad && killed,
				      .failed = bad && !killed,
				      .first_start_us = run->start_us,
				      .last_start_us = run->start_us,
				      .last_death_us = run->death_us,
				      .lifetime_us = MAX(run->death_us - run->start_us, 0),
				      .cpu_ns = run->cpu_ns,
				      .endings = &ending,
				      .ending_count = 1,
				      .places = &place,
				      .place_count = bad,
			      });
}

void streak_clear(struct streak *streak)
{
	while (streak->place_count)
		place_free(&streak->places[--streak->place_count]);
	free(streak->places);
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

static int compare_places(const void *a, const void *b)
{
	const struct place *first = a, *second = b;
	int order = descending(first->key != 0, second->key != 0);

	if (!order)
		order = descending(first->count, second->count);
	return order ? order : descending(first->key, second->key);
}

void streak_sort(struct streak *streak)
{
	if (streak->place_count)
		qsort(streak->places, streak->place_count, sizeof(*streak->places), compare_places);
	if (streak->ending_count)
		qsort(streak->endings, streak->ending_count, sizeof(*streak->endings),
		      compare_endings);
}
