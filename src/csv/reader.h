/* SPDX-License-Identifier: MIT */
/* One file as rows: default or extended, ours or the original's, as written or saved again. */
#pragma once

#include "model/row.h"

struct csv_reader;

/* Reads up to and including the header. */
int csv_reader_open(struct csv_reader **reader, const char *path);
void csv_reader_close(struct csv_reader *reader);

/* 1 for a row, 0 at the end. Its `event` and `runtime_ns` are set in the default format too. */
int csv_reader_next(struct csv_reader *reader, struct row *row);

/* Whether the latest header had the extended columns. */
bool csv_reader_is_extended(const struct csv_reader *reader);
/* Whether the file ended in the middle of a row, which was left out. */
bool csv_reader_was_torn(const struct csv_reader *reader);
/* For messages about the latest row. */
const struct lines *csv_reader_lines(const struct csv_reader *reader);
