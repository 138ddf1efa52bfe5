/* SPDX-License-Identifier: MIT */
/* The rows of several files, one after another. Only the file that is being read is open. */
#pragma once

#include "csv/read/part_order.h"
#include "model/source.h"

struct parts {
	struct part *at; /* only the parts that have rows */
	size_t count;
	size_t current;
	bool begun;	 /* the current part has given its first row */
	off_t next_seek; /* no seek is tried before this offset in the current part */

	const struct csv_reader *reader; /* of the latest row */
	bool seam;	   /* a file's start, a header or damage precedes the latest row */
	bool after_zeroes; /* a file that ended in zeroes has just been finished */
	uint64_t problems; /* found so far; the caller may clear them */
	uint64_t measured_by_header; /* for files without any row */
};

/* Reads the start of each file, so that one that is not a recording is refused at once. */
int parts_open(struct parts *parts, char *const *paths, size_t count);
void parts_close(struct parts *parts);

/* 1 for a row, 0 at the end. */
int parts_next(struct parts *parts, struct row *row);

/* As seek_ahead(), within the file of the latest row, which `row` must be. */
bool parts_seek(struct parts *parts, const struct skip *skip, struct row *row);

/* The fraction of the recording that has been read, from 0 to 1. */
double parts_share_read(const struct parts *parts);
