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
	bool is_reread; /* it is read more than once, so a pipe's data must be kept */

	bool redact;
	const char *alias; /* with `redact`, what to call its host; or NULL */

	/* From reading_open() */
	struct words parts; /* the files that are read: a CSV's full recording stands in for it */
	int64_t at_us;	    /* or 0 */
	bool may_skip;
};

/* --since and --until, which fill a struct recording. */
extern const struct option_spec range_options[];

extern const struct option_spec redact_options[]; /* struct recording */

static inline bool recording_has_times(const struct recording *recording)
{
	return recording->since.kind || recording->until.kind || recording->at.kind;
}

/*
 * Drops every privilege but that to open files, since a recording may come from anywhere. Fails if
 * the recording lacks a column that the filter needs. Even after a failure, close the source and
 * then call reading_free().
 */
int reading_open(struct source **source, struct recording *recording, const struct filter *filter);
void reading_free(struct recording *recording);

/* `host` is NULL if all files are of one. It is to call reading_open(). */
typedef int host_fn(void *context, struct recording *recording, const char *host);

/* Calls `read` for each host's files, until it fails. reading_open() refuses several hosts'. */
int reading_each_host(const struct recording *recording, host_fn *read, void *context);

/* Fails if the recording has no column for the grouping, which may be NULL. */
int reading_check_grouping(const struct source *source, const struct grouping *grouping);

/* "-" is standard output. Refuses to write over one of the inputs, or any other recording. */
int reading_check_result(const char *path, const struct words *inputs);
int reading_open_result(FILE **out, const char *path, const struct words *inputs);
int reading_close_result(FILE *out, const char *path);

/* Call before writing to `out`: gives it mode 600 if it is a file and is to hold secrets. */
int reading_protect(FILE *out, bool secrets);
