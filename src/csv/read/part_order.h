/* SPDX-License-Identifier: MIT */
/*
 * The order of a recording's rotated files. A shell lists them newest first, and their times
 * mislead once the clock has been set back, or a machine has booted with an earlier one.
 */
#pragma once

#include "csv/read/reader.h"

/* What is needed to order a row among all of a machine's recordings. */
struct row_position {
	int64_t time_us;
	int64_t ticks; /* or UNKNOWN */
	int64_t cpus;
	char boot_id[40]; /* empty until a row has a Boot_ID */
};

struct part {
	const char *path;
	struct csv_reader *reader; /* a regular file is closed until it is needed */
	struct row row;		   /* the first, while `reader` is open */
	struct row_position first;

	/* Only if the order is in doubt */
	struct row_position last;
	int64_t longest_interval_us;
	struct part *next;
	bool follows_another;
};

/* Opens the part and reads its first row: 1 if it has one, 0 if not, or as csv_reader_open(). */
int part_open(struct part *part);
void part_close(struct part *part);

/* The rotation number of `path`: 0 for NAME, 2 for NAME.2, with or without .gz; else UNKNOWN. */
int64_t part_rotation(const char *path, const char *name);

/* Sorts parts that have rows, oldest first. This may have to read every part in full. */
int parts_sort(struct part *parts, size_t count);
