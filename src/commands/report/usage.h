/* SPDX-License-Identifier: MIT */
/* What each program of each service used, and how evenly: one side of a comparison. */
#pragma once

#include "commands/report/program.h"
#include "findings/identity.h"

#define CURVE_SLOTS 128

/* What is compared. Changes are listed in this order where they are equally large. */
enum aspect {
	ASPECT_CPU,
	ASPECT_RSS,
	ASPECT_WAIT,
	ASPECT_READ,
	ASPECT_WRITE,
	ASPECT_FILES,
	ASPECT_RUNS,
	ASPECTS,
};

#define for_each_aspect(id) for (enum aspect id = 0; (id) < ASPECTS; (id)++)

/* PROCESS_MEASURES for ASPECT_RUNS, which is no column. */
extern const enum measure_id aspect_measures[ASPECTS];

static inline bool aspect_is_level(enum aspect id)
{
	return id == ASPECT_RSS || id == ASPECT_FILES;
}

/* Over time, in slots of `slot_us`: the highest level, or the sum. */
struct curves {
	float of[ASPECTS][CURVE_SLOTS];
};

struct program_usage {
	struct program program;
	struct identity identity; /* with the service's family */
	bool outlives;		  /* it ran before the first sample, or still after the last */
	int64_t samples;	  /* that it has a row in */
	int64_t present_us;	  /* those samples' time */

	/* Over those samples. A counter's squares are of its rate, and weighted by time. */
	double sum[ASPECTS];
	double squares[ASPECTS];
	bool is_measured[ASPECTS];
	struct curves *curves; /* or NULL */

	int64_t live_sample; /* the latest that found it alive */
	int64_t new_runs;    /* in this sample */
	int64_t peak_kb;
};

struct usages {
	struct group_table groups; /* of struct program_usage */
	struct program_usage all;  /* only its curves */
	bool has_programs;	   /* the recording names them, and not only each Comm */
	int64_t samples;
	int64_t elapsed_us;
	int64_t slot_us;
	int64_t time_in_slot_us[CURVE_SLOTS];
	struct buffer qualifier;
};

/* An average, and the square of its standard error. */
struct average {
	double value;
	double variance;
};

static inline struct program_usage *usage_of(struct group *group)
{
	return (struct program_usage *)group;
}

void usages_init(struct usages *usages, bool with_curves);
void usages_free(struct usages *usages);

/* Call group_table_begin_sample() before a sample's rows. `*cached` is the process's, or NULL. */
void usages_add(struct usages *usages, struct program_usage **cached, const struct row *row,
		const struct delta *delta, const struct coverage *coverage);
void usages_end_sample(struct usages *usages, const struct coverage *coverage);
void usages_finish(struct usages *usages);

/* Whether it outlives the recording and is in most of it, as a service is. */
bool usage_is_resident(const struct usages *usages, const struct program_usage *usage);

/* A level, or a counter's growth per second. Of a resident program, only while it ran. */
struct average usage_average(const struct usages *usages, const struct program_usage *usage,
			     enum aspect id);
