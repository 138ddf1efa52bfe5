/* SPDX-License-Identifier: MIT */
/* When a recording's runs were and what its clock said, which is what turns a TIME into a time. */
#pragma once

#include "model/moment.h"
#include "model/source.h"

struct outline_run {
	int64_t first_us;
	int64_t last_us;
	uint64_t problems; /* of a stretch that cuts it */
};

struct outline {
	struct outline_run *runs;
	size_t run_count;
	struct wall_clock clock;
	/* Not in the default format once the clock was set, since a jump could miss that. */
	bool may_skip;
};

/* Reads the source to its end, skipping all that it can. Free the outline even after an error. */
int outline_read(struct outline *outline, struct source *source);
void outline_free(struct outline *outline);

/* These need a run. */
static inline int64_t outline_first_us(const struct outline *outline)
{
	return outline->runs[0].first_us;
}

static inline int64_t outline_last_us(const struct outline *outline)
{
	return outline->runs[outline->run_count - 1].last_us;
}

/* When the recording had that TIME. Those within a run hide any between two runs. */
struct occurrences {
	size_t count;
	int64_t at_us[2]; /* the first two */
	bool between_runs;
};

struct occurrences outline_find(const struct outline *outline, const struct moment *moment);

/* Either time may be 0. */
struct time_range outline_range(const struct outline *outline, int64_t since_us, int64_t until_us);
