/* SPDX-License-Identifier: MIT */
/* `gossip-bpf report` in its three forms. `top` limits each list, or is UNKNOWN for the default. */
#pragma once

#include <stdio.h>

#include "commands/report/report.h"

void report_text(const struct report *report, int64_t top, FILE *out);
/* The report must have been read with BY_COMM, in `by` or `also_by`. */
void report_json(const struct report *report, int64_t top, FILE *out);

/* The report must have been read with `plot`. */
void report_html(const struct report *report, const char *title, int64_t top, FILE *out);
