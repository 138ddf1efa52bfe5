/* SPDX-License-Identifier: MIT */
/* A compact encoding of a row and its texts, for code that keeps many rows. */
#pragma once

#include "base/buffer.h"
#include "model/row.h"

/* Appends the row. Of row->derived, only `spared`, `copied_signal` and `service` are kept. */
void row_pack(struct buffer *out, const struct row *row);

/* The row's texts point into `packed`. Returns the end of the packed row. */
const char *row_unpack(struct row *row, const char *packed);
