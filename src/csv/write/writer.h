/* SPDX-License-Identifier: MIT */
/* Rows as lines of text. `count` is how many of the columns the file has. */
#pragma once

#include "base/buffer.h"
#include "model/row.h"

void csv_write_header(struct buffer *out, size_t count);
void csv_write_row(struct buffer *out, const struct row *row, size_t count);
