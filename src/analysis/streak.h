/* SPDX-License-Identifier: MIT */
/* The figures of some runs in a row. */
#pragma once

#include "analysis/run.h"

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
	int64_t runs;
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
	struct place *places; /* of its bad runs */
	size_t place_count;
	int64_t unplaced;	   /* runs in yet other places */
	struct ancestor restarter; /* the parent, or whoever starts the parent anew each time */
};

void streak_add(struct streak *streak, const struct run *run, bool bad);
void streak_append(struct streak *streak, const struct streak *later);
void streak_clear(struct streak *streak);

/* The commonest first: of the bad endings, then of the others, and of the places. */
void streak_sort(struct streak *streak);

static inline int64_t streak_bad_runs(const struct streak *streak)
{
	return streak->crashed + streak->failed;
}

/* The mean time from one start to the next. */
static inline int64_t streak_period_us(const struct streak *streak)
{
	return (streak->last_start_us - streak->first_start_us) / MAX(streak->runs - 1, 1);
}
