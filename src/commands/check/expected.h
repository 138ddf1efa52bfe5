/* SPDX-License-Identifier: MIT */
/* The crashes, leaks and kernel reports that a test suite causes on purpose: --expect-... */
#pragma once

#include "findings/findings.h"

struct expected_crash {
	const char *glob;
	int64_t signal; /* UNKNOWN for any ending */
};

/* All zeroes expects nothing. */
struct expected {
	struct expected_crash *crashes;
	size_t crash_count;
	struct text_list leaks;	 /* globs for programs */
	struct text_list kernel; /* globs for a Message */
};

bool is_expected(const struct expected *expected, const struct finding *finding);

/* Frees the crashes' globs too. The globs in `leaks` and `kernel` are borrowed. */
void expected_free(struct expected *expected);
