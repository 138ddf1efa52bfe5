/* SPDX-License-Identifier: MIT */
/* Which charts the page has, and which lines each has. */
#pragma once

#include <stdio.h>

#include "analysis/report.h"

void charts_write(const struct report *report, FILE *out);
