/* SPDX-License-Identifier: MIT */
/* The rows of several files, one after another. Only the file that is being read is open. */
#pragma once

#include "csv/read/part_order.h"
#include "model/source.h"

struct parts {
	struct part *at; /* those that have rows */
	size_t count;
	size_t current;
	bool begun;	 /* the current one has given its first row */
	off_t next_seek; /* before that offset in it, no further one is tried */

	const struct csv_file *file; /* of the latest row */
	bool seam;		     /* as in csv_file, or it is the first of its file */
	bool after_zeroes;	     /* the file before it, or the last one, ended in zeroes */
	uint64_t problems;	     /* of the files that have been read; its user may clear it */
	uint64_t measured_by_header; /* for files without any row */
};

/* Reads the start of each, so that a file that is no recording is refused at once. */
int parts_open(struct parts *parts, char *const *paths, size_t count);
void parts_close(struct parts *parts);

/* 1 for a row, 0 at the end. */
int parts_next(struct parts *parts, struct row *row);

/* As seek_ahead(), within the file of the latest row, which `row` must be. */
bool parts_seek(struct parts *parts, const struct skip *skip, struct row *row);

/* From 0 to 1. */
double parts_share_read(const struct parts *parts);
