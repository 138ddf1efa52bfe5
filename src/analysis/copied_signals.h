/* SPDX-License-Identifier: MIT */
/*
 * A wrapper such as timeout kills itself with the signal that its child died of, so that its own
 * parent sees the same status. That is one crash, not two.
 */
#pragma once

#include "model/row.h"

#define RECENT_SIGNAL_DEATHS 64

/* All zeroes is empty. */
struct copied_signals {
	struct {
		int64_t ppid;
		int64_t signal;
		int64_t time_us;
	} recent[RECENT_SIGNAL_DEATHS];
	size_t deaths;
};

/* Takes exit rows in order of death, and returns whether this one is such a copy. */
bool copied_signals_add(struct copied_signals *signals, const struct row *row);
