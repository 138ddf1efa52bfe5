/* SPDX-License-Identifier: MIT */
/* A row in a fraction of its size, texts included, for whoever must keep many. */
#pragma once

#include "base/buffer.h"
#include "model/row.h"

/* Appends it. Of what is derived, only `spared`, `copied_signal` and `service` are kept. */
void row_pack(struct buffer *out, const struct row *row);

/* The row's texts point into `packed`. Returns where that ends. */
const char *row_unpack(struct row *row, const char *packed);
