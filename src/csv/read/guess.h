/* SPDX-License-Identifier: MIT */
/*
 * What the reader must infer because the file does not say it: for a file of the original gossip, a
 * 26-column CSV, or format 1, which has no Measured. Nothing outside the guess_* files looks at
 * empty cells to learn what was recorded.
 */
#pragma once

#include "csv/read/layout.h"
#include "csv/read/timestamp.h"
#include "model/measured.h"

#define TICKS_RANGE (INT64_C(1) << 32) /* the original gossip counts ticks in 32 bits */

/* How a row relates to the row before it. */
enum boundary {
	SAME_SAMPLE,
	NEXT_SAMPLE,
	NEXT_RUN,
	OUT_OF_ORDER,
};

/* Which program wrote a 26-column CSV, as far as its rows have shown. */
enum writer {
	WRITER_UNKNOWN,
	WRITER_GOSSIP_BPF,
	WRITER_ORIGINAL,
};

/*
 * guess_cells.c: the cells of one row
 */

/* `text` is the file's first rows. */
enum writer guess_writer(const struct layout *header, const char *text);

/* Whether the line begins as one of the original's rows does. */
bool guess_begins_row(const struct layout *header, const char *line);

/* Whether the cells end at a newline in Comm, which the original gossip does not escape. */
bool guess_ends_inside_name(const struct layout *header, const struct cells *cells);

/*
 * The original gossip copies smaps_rollup by position and quotes nothing, so a row may have more or
 * fewer cells than its header. Returns the layout that fits, after rejoining a Comm that was split
 * at its commas; or NULL.
 */
const struct layout *guess_original_layout(const struct layout *header, struct cells *cells);

/* Undoes the overflow of the original's Total_CPU_Time. */
void guess_negative_ticks(const struct layout *layout, struct cells *cells);

/* Fills in the Event and Runtime_ns that the file lacks. */
void guess_missing_cells(const struct layout *layout, struct row *row);

/* guess_samples.c: the 26-column CSV has no Sample and no Time */

/* All zeroes is the start of a file. */
struct sample_guess {
	int64_t samples_in_run;
	int64_t first_pid; /* of the run */
	int64_t time_us;
	int64_t stepped_us; /* how far the clock has been set in this run */
	int64_t began_ticks;
	int64_t began_stamp_us;
	bool short_interval; /* samples have been seen less than a second apart */

	/* The row before */
	int64_t ticks;
	int64_t stamp_us;
	int64_t live_pid; /* 0 after an exit row */

	/* The PIDs with a live row in this sample, as a list and as bits */
	uint32_t *pids;
	size_t pid_count;
	size_t pid_room;
	uint64_t *pid_bits;
};

/* Gives the row its `sample` and `time_us`. */
enum boundary guess_sample(struct sample_guess *guess, enum writer writer, struct row *row,
			   const struct timestamp *stamp);

/* Call before guess_sample() for the first row after a seek. Assumes that the clock was not set. */
void sample_guess_skip(struct sample_guess *guess, const struct row *row,
		       const struct timestamp *stamp);

/* Frees the memory and zeroes the struct. */
void sample_guess_reset(struct sample_guess *guess);

/*
 * guess_run.c: a run without Measured
 */

struct run_guess {
	uint64_t measured;
	int64_t began_us;
	bool peaks_seen;
	int64_t command_pid;   /* of what seems to be a wrapped command; or 0 */
	int64_t command_ticks; /* the Total_CPU_Time of its latest live row */
};

/* Starts a guess with the Measured that the header's columns suggest. */
struct run_guess guess_run(const struct layout *layout);

/* Takes each row of the run. Updates `measured`, and fills in Memory_Owner and End_Reason. */
void guess_run_add(struct run_guess *guess, struct row *row);

/*
 * Whether rows may be missing between `sample` and `row`. For the first row of a file, or the first
 * after damage, when there is no Row_Count to compare.
 */
bool guess_rows_missing(int64_t sample, int64_t total_ticks, const struct row *row);
