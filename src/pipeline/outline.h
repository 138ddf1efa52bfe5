/* SPDX-License-Identifier: MIT */
/* The times of a recording's runs and its clock settings, for resolving a TIME argument. */
#pragma once

#include "model/moment.h"
#include "model/source.h"

struct outline_run {
	int64_t first_us;
	int64_t last_us;
	uint64_t problems; /* of a time range that begins or ends inside this run */
};

struct outline {
	struct outline_run *runs;
	size_t run_count;
	struct wall_clock clock;
	/* False for a 26-column CSV whose clock was stepped, since a seek could miss the step. */
	bool may_skip;
};

/* Reads the source to its end, skipping all that it can. Free the outline even after an error. */
int outline_read(struct outline *outline, struct source *source);
void outline_free(struct outline *outline);

/* outline_first_us() and outline_last_us() need at least one run. */
static inline int64_t outline_first_us(const struct outline *outline)
{
	return outline->runs[0].first_us;
}

static inline int64_t outline_last_us(const struct outline *outline)
{
	return outline->runs[outline->run_count - 1].last_us;
}

/* The times that match a TIME argument. Matches between runs count only if none is within a run. */
struct occurrences {
	size_t count;
	int64_t at_us[2]; /* the first two */
	bool between_runs;
};

struct occurrences outline_find(const struct outline *outline, const struct moment *moment);

/* For a TIME with no occurrence: whether it lies before the start, and not after the end. */
bool outline_begins_after(const struct outline *outline, const struct moment *moment);

/* `since_us` and `until_us` may each be 0, for no limit. */
struct time_range outline_range(const struct outline *outline, int64_t since_us, int64_t until_us);
