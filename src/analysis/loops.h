/* SPDX-License-Identifier: MIT */
/* Finding crash loops in a stream of exits, in bounded memory. docs/findings.md has the rule. */
#pragma once

#include "analysis/exit_reason.h"

enum loop_kind {
	LOOP_CRASH,
	LOOP_FAILING,
};

struct ancestor {
	int64_t pid;
	char comm[16];
};

/* Runs of one program, from a bad one to a bad one. */
struct streak {
	int64_t runs;
	int64_t crashed; /* or killed */
	int64_t failed;	 /* with a non-zero code */
	int64_t first_start_us;
	int64_t last_start_us;
	int64_t last_death_us;
	int64_t lifetime_us; /* of all runs together */
	int64_t cpu_ns;
	struct exit_reason exit_reason; /* the commonest, if one has a majority */
	int64_t exit_reason_lead;
	bool mixed_exit_reasons;
};

/* The mean time from one start to the next. */
static inline int64_t streak_period_us(const struct streak *streak)
{
	return (streak->last_start_us - streak->first_start_us) / MAX(streak->runs - 1, 1);
}

/* Its texts last as long as the detector is left alone. */
struct crash_loop {
	const char *comm;
	const char *parent_comm;
	enum loop_kind kind;
	struct ancestor restarter; /* the parent, or whoever starts the parent anew each time */
	struct streak streak;
};

struct loop_list {
	struct crash_loop *at; /* most runs first; the caller frees it */
	size_t count;
	int64_t dropped;   /* loops that there was no room to keep */
	int64_t forgotten; /* likewise, programs with bad runs that might have become one */
};

/* A series is the runs of one program under parents of one name. So many with bad runs are kept. */
#define MAX_SERIES 32768

struct loops;

struct loops *loops_new(void);
void loops_free(struct loops *loops);

/* Takes exit rows, in order of death. */
void loops_add(struct loops *loops, const struct row *row);

struct loop_list loops_find(const struct loops *loops);
