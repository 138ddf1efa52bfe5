/* SPDX-License-Identifier: MIT */
/* What the machine was short of, when, and which program had most to do with it. */
#pragma once

#include "analysis/machine_use.h"
#include "analysis/proc_table.h"

/* If a second shows several, it counts for the first: a lack of memory brings I/O with it. */
enum resource {
	RESOURCE_MEMORY,
	RESOURCE_STEAL,
	RESOURCE_CPU,
	RESOURCE_IO,
	RESOURCES,
};

extern const char *const resource_names[RESOURCES];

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
	int64_t stretches; /* 0 if it was never scarce */
	int64_t total_us;
	struct period longest;

	/* In that one: the most waiting for a CPU, the most I/O, or the most memory. */
	const char *program; /* NULL if the rows cannot say */
	int64_t amount;	     /* ns, bytes or kB */
};

struct scarcity {
	struct period sample; /* the one being read */
	struct period second; /* the samples that are still to be judged, together */
	struct period open[RESOURCES];
	struct shortage of[RESOURCES]; /* complete after scarcity_finish() */
};

void scarcity_init(struct scarcity *scarcity);

/* Takes the process rows of a sample whose machine row has an `elapsed_us`. */
void scarcity_add(struct scarcity *scarcity, const struct row *row, const struct delta *delta);
void scarcity_end_sample(struct scarcity *scarcity, const struct machine_use *machine);
void scarcity_finish(struct scarcity *scarcity);
void scarcity_free(struct scarcity *scarcity);

/* From 0 to 1: a CPU time's part of all CPUs' time, or pressure's of the time. Else negative. */
double period_share(const struct period *period, enum machine_measure_id id);
