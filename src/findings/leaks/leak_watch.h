/* SPDX-License-Identifier: MIT */
/*
 * Takes from the rows a reading of each thing that can leak, and gives it to that kind's detector.
 */
#pragma once

#include "findings/leaks/leaks.h"

/*
 * Counts each parent's live children in a sample. Those of init are counted by their program:
 * orphans go there, and many services that start one after another are no pile.
 */
/* All zeroes is empty. */
struct families {
	struct sorted by_parent;
};

struct leak_watch {
	struct leaks of[LEAK_KINDS];
	struct families families;
};

void leak_watch_init(struct leak_watch *watch);

/* Takes every row. One that is not `wanted` ends the history of its process, as an exec does. */
void leak_watch_add(struct leak_watch *watch, const struct row *row, bool wanted);
void leak_watch_end_sample(struct leak_watch *watch, int64_t now_us);

/* Judges all that is left: the run is over. The rest are for after this. */
void leak_watch_finish(struct leak_watch *watch);
void leak_watch_free(struct leak_watch *watch);

/* Whether it is growth in the kernel that other leaks account for, which name a process. */
bool leak_watch_explains(const struct leak_watch *watch, const struct leak *leak);

/* The HAS_... bits that the readings have disproved. */
uint64_t leak_watch_problems(const struct leak_watch *watch);

/* Leaks that there was no room to list. */
int64_t leak_watch_dropped(const struct leak_watch *watch);
