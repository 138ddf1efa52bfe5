/* SPDX-License-Identifier: MIT */
/* A comparison in words. Names are not escaped, so escape the result for its destination. */
#pragma once

#include "commands/diff/changes.h"

extern const char *const aspect_titles[ASPECTS];

/* 1.5 s; or by rate, 35% of a CPU */
struct word fmt_aspect(enum aspect id, double value, bool by_rate);

/* CPU time grew from 1.0 s to 1.5 s */
struct phrase fmt_growth(const struct change *change);

/* orders/main.py (orders.service) */
struct phrase fmt_pair(const struct comparison *comparison, const struct pair *pair);

/* Each sentence of these ends in a newline. */
struct phrase fmt_method(const struct comparison *comparison);
struct phrase fmt_doubts(const struct comparison *comparison);
