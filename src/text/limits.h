/* SPDX-License-Identifier: MIT */
/* The limits that were reached, in words and as JSON. Names are not escaped. */
#pragma once

#include "text/findings.h"
#include "text/json.h"

struct finding_text fmt_limit(const struct coverage *coverage, const struct finding *finding);

/* For a death's finding: "at the time, /var was full". */
struct phrase fmt_limit_behind(const struct coverage *coverage, const struct limit *limit);

/* The headline alone, where there are no other findings. */
struct phrase fmt_limit_in_all(const struct coverage *coverage, const struct limit *limit);

/* Of the limit's latest sample alone: "redis-server lost 950 ms to its unit's quota of 0.05 CPUs".
 */
struct phrase fmt_limit_now(const struct limit *limit);

/* The keys of one of limits[], but for those of its program. */
void limit_json(struct json *json, const struct coverage *coverage, const struct finding *finding);

/* The key at_limit, of a death's finding. `limit` may be NULL. */
void limit_behind_json(struct json *json, const struct limit *limit);
