/* SPDX-License-Identifier: MIT */
/* The page's SVG charts, each with the values that report.js shows on hover. */
#pragma once

#include <stdio.h>

#include "analysis/report.h"

void chart_cpu(const struct report *report, FILE *out);
void chart_memory(const struct report *report, FILE *out);
void chart_lifetimes(const struct report *report, FILE *out);
