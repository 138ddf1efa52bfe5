/* SPDX-License-Identifier: MIT */
/* The Timestamp cell. */
#pragma once

#include "base/base.h"

#define TIMESTAMP_FORMAT "%F %T %z"

struct timestamp {
	int64_t unix_us;
	int64_t zone_us; /* east of UTC */
};

/* Also takes the other ISO 8601 spellings that tools save it in. */
bool timestamp_parse(const char *text, struct timestamp *timestamp);
