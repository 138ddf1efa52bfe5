/* SPDX-License-Identifier: MIT */
/* Which programs of two recordings are the same, and what changed in them. For check too. */
#pragma once

#include "commands/report/report.h"
#include "findings/same_finding.h"

#define STANDARD_ERRORS 3
#define FLOOR_SPAN_US (20 * US_PER_S)

/* A difference is noise unless it is above both of these. */
struct noise {
	double share;  /* of the smaller value */
	int64_t floor; /* in the measure's unit. For a rate, in FLOOR_SPAN_US at most. */
};

extern const struct noise usual_noise[ASPECTS];

enum side_id {
	SIDE_OLD,
	SIDE_NEW,
	SIDES,
};

/* One program, or its namesakes that could not be paired one by one. Empty if it did not run. */
struct pool {
	const struct program_usage **at; /* the busiest first */
	size_t count;
};

struct pair {
	UT_hash_handle hh;
	struct pool of[SIDES];
	char key[];
};

enum certainty {
	CHANGE_CERTAIN,
	CHANGE_UNEVEN,	   /* the program varies as much from one sample to the next */
	CHANGE_UNMEASURED, /* rows that lack the measure may hide it */
};

struct change {
	const struct pair *pair;
	enum aspect aspect;
	enum certainty certainty;
	bool by_rate; /* the values are per second */
	bool grew;    /* or may have */
	double value[SIDES];
	double noise;
	double weight; /* the difference, in floors */
};

struct comparison {
	const struct report *of[SIDES];
	struct finding_index findings[SIDES];
	struct noise noise[ASPECTS];
	bool of_jobs;		   /* each is all of a wrapped command */
	bool is_compared[ASPECTS]; /* both recordings measured it */

	struct pair **pairs;
	size_t pair_count;
	size_t in_both;
	struct change *changes; /* the largest first */
	size_t change_count;
};

/* Both reports must have been read `to_compare`, and must outlive the comparison. */
void comparison_make(struct comparison *comparison, const struct report *old,
		     const struct report *new, const struct noise noise[ASPECTS]);
void comparison_free(struct comparison *comparison);

/* The pair's busiest program: the new one, if it has one. */
const struct program_usage *pair_usage(const struct pair *pair);

/* Whether the program ran on that side alone, and is more than chance would have caught. */
bool pair_is_only_in(const struct comparison *comparison, const struct pair *pair,
		     enum side_id side);

/* A counter's sum, or the highest that one process reached. UNKNOWN if it was not measured. */
int64_t pool_total(const struct pool *pool, enum aspect id);
