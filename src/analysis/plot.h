/* SPDX-License-Identifier: MIT */
/*
 * Each program's use over time, for the page. Which programs it will draw is known only at the end,
 * so all get a track; when those take too much memory, the tracks of minor programs are dropped.
 */
#pragma once

#include "analysis/coverage.h"
#include "analysis/machine_use.h"
#include "analysis/program.h"

#define MAX_PLOT_SLOTS (1 << 20) /* 28 MB */

/* All zeroes is empty. */
struct plot {
	struct timeline timeline;
	struct track total;
	struct track machine[MACHINE_MEASURES]; /* of machine_use_level() */
	struct program **tracked;
	size_t tracked_count;
	int64_t slots; /* in their tracks together, or somewhat fewer */
};

/* When the process was alive, and how it ended. */
void plot_add(struct plot *plot, const struct coverage *coverage, struct program *program,
	      const struct row *row, const struct delta *delta);

/* After each machine row. */
void plot_add_machine(struct plot *plot, const struct coverage *coverage,
		      const struct machine_use *machine);

/* After group_table_end_sample(): the levels of the programs in that sample. */
void plot_end_sample(struct plot *plot, const struct coverage *coverage,
		     const struct group_table *programs);

/* Brings every track to the final width of the slots. */
void plot_finish(struct plot *plot);
void plot_free(struct plot *plot);
