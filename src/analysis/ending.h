/* SPDX-License-Identifier: MIT */
/* How a process ended, kept beyond the life of its row. */
#pragma once

#include "format/row.h"

struct ending {
	int64_t cause;
	int64_t signal;
	int64_t exit_code;
	char site[96];	 /* empty if unknown */
	char killer[16]; /* empty unless another process sent the signal */
};

void ending_from_row(struct ending *ending, const struct row *row);
bool ending_equal(const struct ending *a, const struct ending *b);
