/* SPDX-License-Identifier: MIT */
/* What the commands that read recordings share. */
#pragma once

#include <stdio.h>

#include "commands/options.h"
#include "model/filter.h"
#include "model/moment.h"
#include "model/source.h"
#include "pipeline/groupings.h"

#define TIME_HELP                       \
	"TIME is like " MOMENT_EXAMPLES \
	",\nin the recording's zone. + counts from its start, and - from its end."

#define NEEDS_MORE_COLUMNS "needs the CSV's full recording, or one that was made with -x"

/* A recording, and the part of it that is wanted. */
struct recording {
	struct words files;
	struct moment since;
	struct moment until;
	struct moment at;
	bool is_reread; /* so a pipe must be kept */

	/* From reading_open() */
	struct words parts; /* the files that are read: a CSV's full recording stands in for it */
	int64_t at_us;	    /* or 0 */
	bool may_skip;
};

/* These fill a struct recording. */
extern const struct option_spec range_options[];

static inline bool recording_has_times(const struct recording *recording)
{
	return recording->since.kind || recording->until.kind || recording->at.kind;
}

/*
 * A recording may come from anywhere, so root parses it with no power but that to open files. It is
 * an error if it has no column for one of the filter's kinds. Close the source even then, and
 * after that call reading_free().
 */
int reading_open(struct source **source, struct recording *recording, const struct filter *filter);
void reading_free(struct recording *recording);

/* It is an error if the recording has no column for this grouping, which may be NULL. */
int reading_check_grouping(const struct source *source, const struct grouping *grouping);

/* "-" is standard output. Refuses to write over one of the inputs, or any other recording. */
int reading_open_result(FILE **out, const char *path, const struct words *inputs);
int reading_close_result(FILE *out, const char *path);

/* Call it before writing to `out`, which gets mode 600 if it is a file and is to hold secrets. */
int reading_protect(FILE *out, bool secrets);
