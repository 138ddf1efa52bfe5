/* SPDX-License-Identifier: MIT */
/* Rows that are kept for a while, with copies of their texts. */
#pragma once

#include "model/row.h"

/* All zeroes is empty. */
struct held_rows {
	struct row *at;
	size_t count;
};

row_fn held_rows_add; /* its context is the held_rows */
void held_rows_free(struct held_rows *held);
