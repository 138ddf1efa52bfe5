/* SPDX-License-Identifier: MIT */
/*
 * Shares out --read-budget. Every process may have the same part of a CPU for its reads; what the
 * cheap ones do not need goes to the others. One that needs more than its part is read less often.
 */
#pragma once

#include "base/base.h"

/* All zeroes but for the first two is the start. */
struct read_budget {
	double share; /* of one CPU; 0 for no limit */
	int64_t interval_ns;
	double each;	   /* the part for one process; 0 if all can be read at every sample */
	int64_t *costs_ns; /* of the reads that this sample has wanted */
	size_t count;
	size_t room;
};

/* Notes that such a read is wanted. Returns how long after the one before it may be made. */
int64_t read_budget_wait_ns(struct read_budget *budget, int64_t cost_ns);

/* Sets the parts for the next sample. */
void read_budget_end_sample(struct read_budget *budget);
void read_budget_free(struct read_budget *budget);
