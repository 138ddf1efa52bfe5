/* SPDX-License-Identifier: MIT */
/* What the machine was short of, and when. */
#pragma once

#include "findings/pressure/blame.h"

enum shortage_kind {
	SHORT_OF_MEMORY,
	SHORT_OF_STEAL,
	SHORT_OF_CPU,
	SHORT_OF_IO,
	SHORTAGE_KINDS,
};

#define MIN_JUDGED_US (900 * US_PER_S / 1000) /* a shorter time has too few ticks */
#define MIN_PERIOD_US (2 * MIN_JUDGED_US)
#define MAX_SHORTAGE_SPANS 2048

extern const char *const shortage_names[SHORTAGE_KINDS];

struct shortage {
	int64_t periods; /* 0 if there was no such shortage */
	int64_t total_us;
	struct span *spans; /* the first MAX_SHORTAGE_SPANS; the last takes in any others */
	size_t span_count;
	struct period longest;
	struct blame blame; /* for `longest` */
};

struct pressure {
	struct period sample; /* the one being read */
	struct period second; /* the samples that are still to be judged, together */
	double dirtied_bytes; /* lately: it fades over a minute */
	struct period open[SHORTAGE_KINDS];
	struct shortage of[SHORTAGE_KINDS]; /* complete after pressure_finish() */
};

void pressure_init(struct pressure *pressure);

/* Takes the process rows of a sample whose machine row has an `elapsed_us`. */
void pressure_add(struct pressure *pressure, const struct row *row, const struct delta *delta);
void pressure_end_sample(struct pressure *pressure, const struct resources *resources,
			 const struct members *members);
void pressure_finish(struct pressure *pressure, const struct limits *limits);
void pressure_free(struct pressure *pressure);
