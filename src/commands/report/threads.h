/* SPDX-License-Identifier: MIT */
/* The report's table of busy threads. */
#pragma once

#include "commands/report/report.h"
#include "text/json.h"

/* `top` is UNKNOWN for the usual number of lines. */
void threads_print(const struct report *report, int64_t top, FILE *out);
void threads_html(const struct report *report, int64_t top, FILE *out);
void threads_json(struct json *json, const char *key, const struct report *report, int64_t top);
