/* SPDX-License-Identifier: MIT */
/* A TIME argument as the user wrote it. pipeline/outline.h resolves it against a recording. */
#pragma once

#include "base/base.h"

#define DAY_US (86400 * US_PER_S)

#define MOMENT_EXAMPLES "03:12, 03:12:07, '2026-12-25 03:12', +90s, -10m or @1798168327"

enum moment_kind {
	MOMENT_NONE,
	MOMENT_TIME_OF_DAY,
	MOMENT_DATE, /* as if the recording's zone were UTC */
	MOMENT_UNIX,
	MOMENT_FROM_START,
	MOMENT_FROM_END,
};

struct moment {
	enum moment_kind kind;
	int64_t us;
	int64_t precision_us; /* 03:12 is a whole minute */
	const char *text;
};

/* Keeps a pointer to `text`. */
bool moment_parse(struct moment *moment, const char *text);
