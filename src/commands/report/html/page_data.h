/* SPDX-License-Identifier: MIT */
/* The plot as JSON inside the page, where page_data.js reads it. */
#pragma once

#include <stdio.h>

#include "commands/report/report.h"
#include "text/fmt.h"

void page_data_write(const struct report *report, FILE *out);

/* Seconds from the start of the recording, as all times in the page are. */
double page_seconds(const struct report *report, int64_t time_us);

/* The name escaped, and cut to PLOT_NAME_BYTES: the page's key for a program or a service. */
struct phrase page_name(const char *name);

/* Sentences on what was left out to keep the page small, each with its newline. */
struct phrase page_omissions(const struct report *report);
