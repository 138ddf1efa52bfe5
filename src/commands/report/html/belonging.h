/* SPDX-License-Identifier: MIT */
/*
 * Whose a finding is, and when. With that, a narrowed page shows what `report` shows for the same
 * range and filter. It is written as the attributes that page_findings.js explains.
 */
#pragma once

#include <stdio.h>

#include "commands/report/report.h"

/* Each opens a <div>. A `spare` finding is shown only in a narrowed page. */
void belonging_open_finding(const struct report *report, const struct finding *finding, bool spare,
			    FILE *out);
void belonging_open_shortage(const struct report *report, enum shortage_kind kind, FILE *out);

/* The finding that a kernel's report is counted in; or NULL. */
const struct finding *belonging_of_event(const struct report *report,
					 const struct kernel_event *event);
