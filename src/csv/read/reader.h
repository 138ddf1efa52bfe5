/* SPDX-License-Identifier: MIT */
/* One file as rows: default or extended, ours or the original's, as written or saved again. */
#pragma once

#include "csv/read/guess.h"
#include "input/lines.h"
#include "model/problems.h"
#include "model/row_kinds.h"

/* What is known of a file, as far as it has been read. */
struct csv_file {
	struct lines *lines;
	struct layout layout; /* of its latest header */
	enum writer writer;
	bool seam;	    /* a header or damage came between the latest row and the one before */
	bool damaged;	    /* zeroes or broken gzip data, with more after them */
	bool padded;	    /* it ends in zeroes, as after a power cut */
	bool torn;	    /* it ends in the middle of a row, which was left out */
	bool skipped_rows;  /* with an Event of a later release */
	bool skipped_exits; /* some of those had a Cause */
};

struct csv_reader;

/* Reads up to and including the header. -ENODATA, with no message, if the file is empty. */
int csv_reader_open(struct csv_reader **reader, const char *path);
void csv_reader_close(struct csv_reader *reader);

/* 1 for a row, 0 at the end. Its `event` and `runtime_ns` are set in the default format too. */
int csv_reader_next(struct csv_reader *reader, struct row *row);

/* The HAS_... bits that damage and skipped exits have taken away since the last call. */
uint64_t csv_reader_take_problems(struct csv_reader *reader);

/* As lines_seek(). */
bool csv_reader_seek(struct csv_reader *reader, off_t offset);

const struct csv_file *csv_reader_file(const struct csv_reader *reader);

/* Parses the latest row's Timestamp, or says what is wrong with it. */
int csv_file_timestamp(const struct csv_file *file, const struct row *row, struct timestamp *stamp);
