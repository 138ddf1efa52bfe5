/* SPDX-License-Identifier: MIT */
/* Rows as lines of text. `count` is how many of the columns the file has. */
#pragma once

#include "base/buffer.h"
#include "model/columns.h"

void csv_write_header(struct buffer *out, size_t count);
void csv_write_row(struct buffer *out, const struct row *row, size_t count);

/* One cell, and the comma or the newline after it. */
void csv_write_cell(struct buffer *out, const struct column *column, const struct row *row,
		    char after);

/* A cell that is in no column, and its comma. `text` may be NULL. */
void csv_write_text(struct buffer *out, const char *text);
