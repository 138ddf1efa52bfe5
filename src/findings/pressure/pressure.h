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

extern const char *const shortage_names[SHORTAGE_KINDS];

struct shortage {
	int64_t periods; /* 0 if there was no such shortage */
	int64_t total_us;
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
void pressure_end_sample(struct pressure *pressure, const struct resources *resources);
void pressure_finish(struct pressure *pressure, const struct limits *limits);
void pressure_free(struct pressure *pressure);
