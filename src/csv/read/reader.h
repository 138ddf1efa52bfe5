/* SPDX-License-Identifier: MIT */
/*
 * Reads one CSV file as rows: 26-column or extended, written by gossip-bpf or the original gossip,
 * and perhaps saved again by a spreadsheet.
 */
#pragma once

#include "base/buffer.h"
#include "csv/read/guess.h"
#include "input/lines.h"
#include "model/problems.h"
#include "model/row_kinds.h"

/* The fields describe the file as far as it has been read. */
struct csv_reader {
	struct lines *lines;
	struct layout layout; /* of its latest header */
	enum writer writer;
	bool seam;	    /* a header or damage came between the latest row and the one before */
	bool damaged;	    /* zeroes or broken gzip data, with more after them */
	bool padded;	    /* it ends in zeroes, as after a power cut */
	bool torn;	    /* it ends in the middle of a row, which was left out */
	bool skipped_rows;  /* rows with an Event of a later release were skipped */
	bool skipped_exits; /* some skipped rows had a Cause */

	/* Only for reader.c */
	struct cells cells;
	struct buffer joined; /* a row whose Comm has a newline */
	char problem[320];
	size_t timestamp_length; /* of the previous row */
	int64_t total_ticks;	 /* of the previous row */
};

/* Reads up to and including the header. -ENODATA, with no message, if the file is empty. */
int csv_reader_open(struct csv_reader **reader, const char *path);
void csv_reader_close(struct csv_reader *reader);

/* 1 for a row, 0 at the end. `kind` and `runtime_ns` are set for a 26-column CSV too. */
int csv_reader_next(struct csv_reader *reader, struct row *row);

/* The problems found since the last call: DAMAGED, and MISSING_ROWS for skipped exits. */
uint64_t csv_reader_take_problems(struct csv_reader *reader);

/* As lines_seek(). */
bool csv_reader_seek(struct csv_reader *reader, off_t offset);

/* Parses the latest row's Timestamp, or logs what is wrong with it. */
int csv_reader_timestamp(const struct csv_reader *reader, const struct row *row,
			 struct timestamp *stamp);
