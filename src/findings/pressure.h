/* SPDX-License-Identifier: MIT */
/* What the machine was short of, when, and which program had most to do with it. */
#pragma once

#include "pipeline/entities.h"
#include "pipeline/resources.h"

/* A second with several shortages counts for the first listed: a lack of memory causes I/O. */
enum shortage_kind {
	SHORT_OF_MEMORY,
	SHORT_OF_STEAL,
	SHORT_OF_CPU,
	SHORT_OF_IO,
	SHORTAGE_KINDS,
};

extern const char *const shortage_names[SHORTAGE_KINDS];

/* A span of time, and what the machine and each program used in it. */
struct period {
	int64_t from_us;
	int64_t to_us;
	int64_t us; /* the time summed here, without pauses; 0 for an empty period */
	int64_t cpus;
	int64_t machine[MACHINE_MEASURES]; /* as `total` in struct resource */
	int64_t swap_before_kb;
	struct program_use *programs;
};

struct shortage {
	int64_t periods; /* 0 if there was no such shortage */
	int64_t total_us;
	struct period longest;

	/* The program with the most waiting for a CPU, I/O or memory in the longest period */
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

/* From 0 to 1: a CPU time over all CPUs' time, or a PSI stall over the time. -1 if unknown. */
double period_share(const struct period *period, enum machine_measure_id id);
