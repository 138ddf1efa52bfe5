/* SPDX-License-Identifier: MIT */
/* Runs one after another, and which of them make a crash loop. docs/findings.md has the rule. */
#pragma once

#include "analysis/streak.h"

#define MIN_RESTARTS 5

/* All zeroes is empty, but for the first two, which the owner may set. */
struct history {
	bool query; /* its exit codes are answers, and make no loop */
	int64_t runs;
	int64_t bad_runs;

	struct streak past;    /* earlier streaks that were loops */
	struct streak current; /* from a bad run to the latest bad one */
	struct streak clean;   /* good runs since */
	bool looping;	       /* `current` is a loop. It stays one, whatever follows. */
	int64_t restarts;      /* bad runs in `current` that began after the one before had died */
	int64_t restart_death_us;

	struct run *last_stopped; /* or NULL */
	bool held;		  /* it is not counted yet: the next run tells whether it was bad */
};

void history_add(struct history *history, const struct run *run);
void history_clear(struct history *history);

/* The runs that are part of a loop, good ones between the bad included; or just the bad. */
int64_t history_loop_runs(const struct history *history);
int64_t history_bad_loop_runs(const struct history *history);

/* Those runs as one streak, which the caller clears. */
struct streak history_loop(const struct history *history);

/* Whether nothing up to `now_us` shows that the loop has ended. */
bool history_goes_on(const struct history *history, int64_t now_us);
