/* SPDX-License-Identifier: MIT */
/* What a report says of the machine as a whole. Names in the phrases are not escaped. */
#pragma once

#include "commands/report/report.h"
#include "text/fmt.h"
#include "text/json.h"

/* Fills `kinds` with the shortages that occurred, and returns how many. Memory is first, since
 * a lack of it causes the others; then the longest in total. */
size_t machine_shortages(const struct report *report, enum shortage_kind kinds[SHORTAGE_KINDS]);

/* "CPU-bound from 03:11:40 to 03:14:05; cc1 used 280 s and waited 212 s" */
struct phrase fmt_shortage(const struct report *report, enum shortage_kind resource);

/* The machine's busy time against that of the processes; empty unless all were recorded. */
struct phrase fmt_audit(const struct report *report);

/* Writes the JSON key "machine". */
void machine_json(struct json *json, const struct report *report);
