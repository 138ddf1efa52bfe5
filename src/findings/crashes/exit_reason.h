/* SPDX-License-Identifier: MIT */
/* How a process ended, kept beyond the life of its row. */
#pragma once

#include "model/row.h"

struct exit_reason {
	int64_t cause;
	int64_t signal;
	int64_t exit_code;
	bool oom_kill;
	char site[96];	 /* empty if unknown */
	char killer[16]; /* empty unless another process sent the signal */
};

void exit_reason_from_row(struct exit_reason *exit_reason, const struct row *row);
/* As for qsort(): by the signal's name, then the site. */
int exit_reason_compare(const struct exit_reason *a, const struct exit_reason *b);
bool exit_reason_equal(const struct exit_reason *a, const struct exit_reason *b);
