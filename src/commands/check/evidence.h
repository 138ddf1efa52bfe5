/* SPDX-License-Identifier: MIT */
/* A verdict in words. Names in these phrases are not escaped; the caller does that. */
#pragma once

#include "commands/check/rules.h"
#include "text/fmt.h"

struct phrase fmt_rule(const struct rule *rule); /* max-rss java=512M */

/* A line for each piece of evidence, and one more if some was omitted. */
size_t evidence_lines(const struct verdict *verdict);
struct phrase fmt_evidence(const struct report *report, const struct verdict *verdict, size_t line);
