/* SPDX-License-Identifier: MIT */
/* The time between --since and --until. */
#pragma once

#include "model/row.h"

/* In the times of the rows. All zeroes is the whole recording. */
struct stretch {
	int64_t since_us;   /* or 0 */
	int64_t until_us;   /* or 0 */
	uint64_t lacks;	    /* HAS_... bits that rows outside it have taken away */
	bool was_asked_for; /* even if it turned out to be the whole recording */
};

static inline bool stretch_is_set(const struct stretch *stretch)
{
	return stretch->since_us || stretch->until_us;
}

/* What a run's rows before the stretch leave to count from. */
struct lead_in {
	int64_t sample;
	int64_t sample_us;
	int64_t lost;
	bool has_head;	    /* a start or part row, which says what the run leaves out */
	struct row machine; /* the latest such row, without its texts; or an empty one */
};
