/* SPDX-License-Identifier: MIT */
/* Values over time in a fixed number of slots, which widen as needed and keep their peaks. */
#pragma once

#include "base/base.h"

#define TIMELINE_SLOTS 512

enum level {
	LEVEL_CPU,    /* percent of one CPU */
	LEVEL_MEMORY, /* kB */
	LEVEL_WAIT,   /* as LEVEL_CPU */
	LEVEL_IO,     /* kB a second, read and written */
	LEVELS,
	LEVEL_MACHINE = 0, /* a track of the machine has only one */
};

struct slot {
	float level[LEVELS]; /* the highest in any one sample */
	uint32_t exits;
	uint32_t crashes;
	bool alive;
	bool sampled;
};

/* Only the slots from its first to its last use. All zeroes is empty. */
struct track {
	struct slot *slots;
	int32_t first;
	int32_t count;
	int32_t widenings; /* that it has caught up with */
	bool cut;	   /* its earlier slots have been dropped */
};

struct timeline {
	int64_t start_us;
	int32_t widenings; /* each doubles the slots, from a millisecond */
};

int64_t timeline_slot_us(const struct timeline *timeline);

/* The index of that time, widening the slots if it lies beyond them. */
int32_t timeline_index(struct timeline *timeline, int64_t time_us);

/* For writing; valid until the track is next used. */
struct slot *track_slot(struct track *track, const struct timeline *timeline, int32_t index);

/* For reading, once track_catch_up() has been called. */
struct slot track_get(const struct track *track, int32_t index);
void track_catch_up(struct track *track, const struct timeline *timeline);
