/* SPDX-License-Identifier: MIT */
/* What the machine was short of, when, and which program had most to do with it. */
#pragma once

#include "pipeline/entities.h"
#include "pipeline/resources.h"

/* If a second shows several, it counts for the first: a lack of memory brings I/O with it. */
enum shortage_kind {
	SHORT_OF_MEMORY,
	SHORT_OF_STEAL,
	SHORT_OF_CPU,
	SHORT_OF_IO,
	SHORTAGE_KINDS,
};

extern const char *const shortage_names[SHORTAGE_KINDS];

struct tally;

/* Some time, and what was used in it. */
struct period {
	int64_t from_us;
	int64_t to_us;
	int64_t us; /* the part of that time which is summed here; 0 if it is empty */
	int64_t cpus;
	int64_t machine[MACHINE_MEASURES]; /* as a machine_use's totals */
	int64_t swap_before_kb;
	struct tally *tallies;
};

struct shortage {
	int64_t periods; /* 0 if it was never scarce */
	int64_t total_us;
	struct period longest;

	/* In that one: the most waiting for a CPU, the most I/O, or the most memory. */
	const char *program; /* NULL if the rows cannot say */
	int64_t amount;	     /* ns, bytes or kB */
};

struct pressure {
	struct period sample; /* the one being read */
	struct period second; /* the samples that are still to be judged, together */
	struct period open[SHORTAGE_KINDS];
	struct shortage of[SHORTAGE_KINDS]; /* complete after pressure_finish() */
};

void pressure_init(struct pressure *pressure);

/* Takes the process rows of a sample whose machine row has an `elapsed_us`. */
void pressure_add(struct pressure *pressure, const struct row *row, const struct delta *delta);
void pressure_end_sample(struct pressure *pressure, const struct resource *machine);
void pressure_finish(struct pressure *pressure);
void pressure_free(struct pressure *pressure);

/* From 0 to 1: a CPU time's part of all CPUs' time, or pressure's of the time. Else negative. */
double period_share(const struct period *period, enum machine_measure_id id);
