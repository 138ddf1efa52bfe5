/* SPDX-License-Identifier: MIT */
/*
 * Counts each parent's live children in a sample. Those of init are counted by their program:
 * orphans go there, and many services that start one after another are no pile.
 */
#pragma once

#include "analysis/leaks.h"

/* All zeroes is empty. */
struct families {
	struct sorted by_parent;
};

/* Takes live rows. A family is wanted if its parent or any child is. */
void families_add(struct families *families, const struct row *row, bool wanted);

/* Gives the detector a reading of each family. */
void families_end_sample(struct families *families, struct leaks *leaks, int64_t now_us);
void families_clear(struct families *families);
