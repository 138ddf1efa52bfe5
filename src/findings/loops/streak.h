/* SPDX-License-Identifier: MIT */
/* The figures of some runs in a row. */
#pragma once

#include "findings/loops/life.h"

#define MAX_ENDINGS 16

struct ending {
	struct exit_reason exit_reason;
	bool bad;
	int64_t count;
};

struct ancestor {
	int64_t pid; /* 0 for none */
	char comm[16];
};

/* All zeroes is empty. */
struct streak {
	int64_t lives;
	int64_t crashed; /* or killed; or exited from the handler of a fault */
	int64_t failed;	 /* with an exit code */
	int64_t first_start_us;
	int64_t last_start_us;
	int64_t last_death_us;
	int64_t last_period_us; /* between the last two deaths */
	int64_t lifetime_us;	/* of all runs together */
	int64_t cpu_ns;
	struct ending *endings; /* runs that ended in yet other ways are in none */
	size_t ending_count;
	struct crash_site *sites; /* of its bad runs */
	size_t site_count;
	int64_t without_site;	   /* runs in yet other places */
	struct ancestor restarter; /* the parent, or whoever starts the parent anew each time */
};

void streak_add(struct streak *streak, const struct life *life, bool bad);
void streak_append(struct streak *streak, const struct streak *later);
void streak_clear(struct streak *streak);

/* The commonest first: of the bad endings, then of the others, and of the places. */
void streak_sort(struct streak *streak);

static inline int64_t streak_bad_lives(const struct streak *streak)
{
	return streak->crashed + streak->failed;
}

/* The mean time from one start to the next. */
static inline int64_t streak_period_us(const struct streak *streak)
{
	return (streak->last_start_us - streak->first_start_us) / MAX(streak->lives - 1, 1);
}

/* Runs one after another, and which of them make a crash loop. docs/findings.md has the rule. */
#define MIN_RESTARTS 5

/* All zeroes is empty, but for the first two, which the owner may set. */
struct history {
	bool query; /* its exit codes are answers, and make no loop */
	int64_t lives;
	int64_t bad_lives;

	struct streak past;    /* earlier streaks that were loops */
	struct streak current; /* from a bad run to the latest bad one */
	struct streak clean;   /* good runs since */
	bool looping;	       /* `current` is a loop. It stays one, whatever follows. */
	int64_t restarts;      /* bad runs in `current` that began after the one before had died */
	int64_t restart_death_us;

	struct life *last_stopped; /* or NULL */
	bool held; /* it is not counted yet: the next run tells whether it was bad */
};

void history_add(struct history *history, const struct life *life);
void history_clear(struct history *history);

/* The runs that are part of a loop, good ones between the bad included; or just the bad. */
int64_t history_loop_lives(const struct history *history);
int64_t history_bad_loop_lives(const struct history *history);

/* Those runs as one streak, which the caller clears. */
struct streak history_loop(const struct history *history);

/* Whether nothing up to `now_us` shows that the loop has ended. */
bool history_goes_on(const struct history *history, int64_t now_us);
