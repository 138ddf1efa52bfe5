/* SPDX-License-Identifier: MIT */
/*
 * The order of a recording's rotated files. A shell lists them newest first, and their times
 * mislead once the clock has been set back, or a machine has booted with an earlier one.
 */
#pragma once

#include "csv/read/reader.h"

/* Where a row stands among all that a machine has recorded. */
struct position {
	int64_t time_us;
	int64_t ticks; /* or UNKNOWN */
	int64_t cpus;
	char boot_id[40]; /* empty if no row so far has said */
};

struct part {
	const char *path;
	struct csv_reader *reader; /* NULL until its turn, if it can be opened again */
	struct row row;		   /* the first, while `reader` is open */
	struct position first;

	/* Only if the order is in doubt */
	struct position last;
	int64_t longest_interval_us;
	struct part *next;
	bool follows_another;
};

/* Opens the part and reads its first row: 1 if it has one, 0 if not, or as csv_reader_open(). */
int part_open(struct part *part);
void part_close(struct part *part);

/* Puts parts that have rows in order. It may have to read all of them for that. */
int parts_sort(struct part *parts, size_t count);
