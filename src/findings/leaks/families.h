/* SPDX-License-Identifier: MIT */
/*
 * Counts the live children of each parent, for the detector of leaks of processes. Init adopts
 * orphans, and its children are counted by program, so that a boot is not reported as a leak.
 */
#pragma once

#include "findings/leaks/leaks.h"
#include "model/source.h"

/* All zeroes is empty. */
struct families {
	struct family *all;
	struct family *changed; /* in this sample */
};

/* A process's place in its parent's family. */
struct child;

/*
 * Counts a live process as the parent of its own family, and as a child in its parent's. `*child`
 * is NULL at first. The source is asked for the row of a parent that may be asleep.
 */
void families_add(struct families *families, struct source *source, const struct row *row,
		  bool wanted, struct child **child);

/* The process is no longer there. Sets `*child` to NULL. */
void families_remove(struct families *families, int64_t pid, struct child **child);

/* Gives `leaks` the readings that have changed. */
void families_end_sample(struct families *families, struct leaks *leaks, int64_t now_us);

/* After every child has been removed. */
void families_free(struct families *families);
