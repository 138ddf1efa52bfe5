/* SPDX-License-Identifier: MIT */
/* Finding crash loops in a stream of exits, in bounded memory. docs/findings.md has the rule. */
#pragma once

#include "findings/identity.h"
#include "findings/loops/streak.h"

enum loop_kind {
	LOOP_CRASH,
	LOOP_FAILING,
};

/* The texts are the detector's, and last until the next loops_add() or loops_free(). */
struct crash_loop {
	struct identity identity;
	const char *parent_comm;
	enum loop_kind kind;
	bool still_going;
	struct streak streak; /* with at least one ending */
};

struct loop_list {
	struct crash_loop *at; /* crashes first, then those that go on, then by their lives */
	size_t count;
	int64_t dropped;   /* loops that there was no room to keep */
	int64_t forgotten; /* evicted series whose bad lives might have become a loop */
};

/* The most series (see series.h) with bad lives that are kept. */
#define MAX_SERIES 32768

struct loops;

struct loops *loops_new(void);
void loops_free(struct loops *loops);

/* No loop goes on across a reboot, so each boot has loops of its own. */
void loops_note_boot(struct loops *loops, int64_t boot);

/*
 * Takes exit rows, in order of death. A loop is listed if one of its bad lives was `wanted`.
 * Returns how many of the program's lives this row has shown to be in a loop, each only once.
 */
int64_t loops_add(struct loops *loops, const struct row *row, bool wanted);

/* `now_us` is how far the recording reaches. */
struct loop_list loops_find(const struct loops *loops, int64_t now_us);
void loop_list_free(struct loop_list *list);
