/* SPDX-License-Identifier: MIT */
/* What an exported file cannot say itself: that its recording was not whole. */
#pragma once

#include "pipeline/coverage.h"

/* `host` is NULL if there is only one. */
void warn_of_problems(const struct coverage *coverage, const char *host);
