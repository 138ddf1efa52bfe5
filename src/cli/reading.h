/* SPDX-License-Identifier: MIT */
/* What the commands that read recordings share. */
#pragma once

#include <stdio.h>

#include "analysis/report.h"

/*
 * A recording may come from anywhere, so root parses it with no power but that to open files. It is
 * an error if it has no column for one of the filter's kinds. Close the source even then.
 */
int reading_open(struct source **source, char *const *paths, size_t count,
		 const struct filter *filter);

/* Free the report with reading_free_report(), which closes its source too. */
int reading_report(struct report **report, char *const *paths, size_t count,
		   const struct report_config *config);
void reading_free_report(struct report *report);

/* "-" is standard output. Refuses to write over one of the inputs. */
int reading_open_result(FILE **out, const char *path, char *const *inputs, size_t count);
int reading_close_result(FILE *out, const char *path);
