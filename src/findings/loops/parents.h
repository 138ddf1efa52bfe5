/* SPDX-License-Identifier: MIT */
/*
 * The live processes whose child has ended badly. What such a parent does next shows what it is: a
 * wrapper dies with its child, and a restarter starts it again.
 */
#pragma once

#include "findings/loops/series.h"

/* All zeroes is empty. Each `row` below is an exit row, and they come in order of death. */
struct parents {
	struct parent *all; /* the least recently used first */
};

/* Takes a life that may be bad, or whose exit code is an answer; `series` is then NULL. */
void parents_add(struct parents *parents, const struct row *row, const struct life *life,
		 struct series *series);

/*
 * Forgets the row's process, and returns whether it only passed on how its child ended. Sets
 * *child to the series of its latest child that ended badly, or NULL.
 */
bool parents_end(struct parents *parents, const struct row *row, struct series **child);

/* Returns whether the row's parent has run little else since `series`, or NULL, last failed. */
bool parents_count_child(struct parents *parents, const struct row *row,
			 const struct series *series);

/* A server that gives up because one worker has failed stops the others, which says nothing new. */
bool parents_stopped_for_sibling(const struct parents *parents, const struct row *row);

bool parents_hold(const struct parents *parents, int64_t pid);

/* Call before freeing the series. */
void parents_forget_series(struct parents *parents, struct series *series);
void parents_clear(struct parents *parents);
