/* SPDX-License-Identifier: MIT */
/* `gossip-bpf report` in its three forms. `top` limits each list, or is UNKNOWN for the default. */
#pragma once

#include <stdio.h>

#include "commands/report/report.h"
#include "text/json.h"
#include "text/table.h"

void report_text(const struct report *report, int64_t top, FILE *out);
/* The report must have been read with BY_COMM, in `by` or `also_by`. */
void report_json(const struct report *report, int64_t top, FILE *out);

/* The report must have been read with `plot`. */
void report_html(const struct report *report, const char *title, int64_t top, FILE *out);

/* The rest are parts of those, for other results to use. */

/* The list of the JSON that each kind is in; NULL for downtime, which has other members. */
extern const char *const finding_json_keys[FINDING_KINDS];

bool finding_is_in_json(const struct finding *finding);
void finding_print(const struct report *report, const struct finding *finding, FILE *out);
/* Writes the members of an object that is open. */
void finding_json(struct json *json, const struct report *report, const struct finding *finding);
/* `*spent` counts the bytes of details on the page, which are limited. */
void finding_html(const struct report *report, const struct finding *finding, size_t *spent,
		  FILE *out);

/* The first `busiest` lines, and `largest` more by size. Returns how many are left out. */
int64_t totals_fill(struct table *table, const struct totals *totals, const char *title,
		    int64_t busiest, int64_t largest);
/* `report` tells which counts were measured. Without it, the totals must tell. */
void totals_json(struct json *json, const char *key, const struct report *report,
		 const struct totals *totals, int64_t top);

/* An array with a text for each line. */
void sentences_json(struct json *json, const char *key, struct phrase sentences);
