/* SPDX-License-Identifier: MIT */
/* The sentences about a report as a whole, which its text, its JSON and its page share. */
#pragma once

#include "commands/report/report.h"
#include "text/fmt.h"

/* Names in these phrases are not escaped; the caller does that. */
struct phrase overview_recording(const struct report *report);
struct phrase overview_totals(const struct report *report);

/* Whether the table, IN_REPORT or IN_REPORT_TEXT, has a column for the measure. */
bool totals_have_column(const struct totals *totals, enum measure_id id, enum measure_place place);

/* Which processes the report or its recording leaves out; empty if none. */
struct phrase overview_filter(const struct report *report);

/* The recording's problems. Each sentence ends in a newline. */
struct phrase overview_caveats(const struct report *report);

/* What to say when there is no finding, and whether the recording can be trusted on that. */
struct phrase overview_no_findings(const struct report *report);
bool overview_is_all_clear(const struct report *report);
