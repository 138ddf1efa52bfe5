/* SPDX-License-Identifier: MIT */
/* Consecutive lives of a program, and which make a crash loop. docs/findings.md has the rule. */
#pragma once

#include "findings/loops/life.h"

#define MAX_ENDINGS 16
#define MIN_RESTARTS 5 /* fewer make no loop */

struct ending {
	struct exit_reason exit_reason;
	bool bad;
	int64_t count;
};

struct ancestor {
	int64_t pid; /* 0 for none */
	char comm[16];
};

/* The totals of some consecutive lives. All zeroes is empty. */
struct streak {
	int64_t lives;
	int64_t crashed; /* ended by a signal, even a handled one, or by a fault */
	int64_t failed;	 /* with an exit code */
	int64_t first_start_us;
	int64_t last_start_us;
	int64_t last_death_us;
	int64_t last_period_us; /* between the last two deaths */
	int64_t lifetime_us;	/* of all lives together */
	int64_t cpu_ns;
	struct ending *endings; /* at most MAX_ENDINGS; further endings are left out */
	size_t ending_count;
	struct crash_site *sites; /* of its bad lives */
	size_t site_count;
	int64_t without_site;	   /* lives whose crash site was beyond MAX_SITES */
	struct ancestor restarter; /* the parent, or whoever starts the parent anew each time */
};

void streak_clear(struct streak *streak);

static inline int64_t streak_bad_lives(const struct streak *streak)
{
	return streak->crashed + streak->failed;
}

/* The mean time from one start to the next. */
static inline int64_t streak_period_us(const struct streak *streak)
{
	return (streak->last_start_us - streak->first_start_us) / MAX(streak->lives - 1, 1);
}

/* All lives so far, as streaks. All zeroes is empty; the owner may preset `lives`. */
struct history {
	int64_t lives;
	int64_t bad_lives;

	struct streak past;    /* earlier streaks that were loops */
	struct streak current; /* from a bad life to the latest bad one */
	struct streak clean;   /* good lives since `current` */
	bool looping;	       /* `current` is a loop. It stays one, whatever follows. */
	int64_t restarts;      /* bad lives in `current` that began after the previous one died */
	int64_t restart_death_us;
	int64_t first_death_us; /* in `current` */

	struct life *last_stopped; /* the latest that was stopped or doubtful; or NULL */
	bool held;	/* `last_stopped` is not counted yet: the next life tells if it was bad */
	bool dismissed; /* `last_stopped` was stopped together with others, so nothing replaces it
			 */
};

void history_add(struct history *history, const struct life *life);
void history_clear(struct history *history);

/* How many lives are part of a loop: with the good ones in between, or only the bad. */
int64_t history_loop_lives(const struct history *history);
int64_t history_bad_loop_lives(const struct history *history);

/*
 * The lives that are part of a loop as one streak, which the caller clears. The commonest ending
 * and crash site come first, and bad endings before the others.
 */
struct streak history_loop(const struct history *history);

/* Whether nothing up to `now_us` shows that the loop has ended. */
bool history_goes_on(const struct history *history, int64_t now_us);
