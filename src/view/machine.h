/* SPDX-License-Identifier: MIT */
/* What a report says of the machine as a whole. The phrases hold names as they are. */
#pragma once

#include "analysis/report.h"
#include "view/fmt.h"
#include "view/json.h"

/* Those that were scarce, the longest first. Returns how many. */
size_t machine_scarce(const struct report *report, enum resource scarce[RESOURCES]);

/* "CPU-bound from 03:11:40 to 03:14:05; cc1 waited 212 s" */
struct phrase fmt_shortage(const struct report *report, enum resource resource);

/* The machine's busy time against that of the processes; empty unless all were recorded. */
struct phrase fmt_audit(const struct report *report);

/* The key "machine". */
void machine_json(struct json *json, const struct report *report);
