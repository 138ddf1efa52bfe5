/* SPDX-License-Identifier: MIT */
/* The time that a recording does not cover, in words and as JSON. */
#pragma once

#include "text/crash_sites.h"
#include "text/findings.h"
#include "text/json.h"

struct finding_text fmt_hole(const struct coverage *coverage, const struct hole *hole);

/* Appends what the machine did last, if the run before the hole was cut off. */
void fmt_last_moments(struct site_lines *lines, const struct coverage *coverage,
		      const struct hole *hole);

/* The keys "downtime" and "broke_off". */
void downtime_json(struct json *json, const struct coverage *coverage,
		   const struct downtime *downtime);
