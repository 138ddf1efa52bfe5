/* SPDX-License-Identifier: MIT */
/* Drawing one SVG chart on the page's time axis, with the values that report.js shows on hover. */
#pragma once

#include <stdio.h>

#include "analysis/report.h"

#define CHART_LINES 7 /* an area and six lines: as many as there are colours */
#define CHART_LANES 16

struct chart_line {
	const char *name;
	const struct track *track;
};

/* The first line is drawn as an area, and says which slots have a sample. */
struct chart {
	const struct report *report;
	FILE *out;
	struct chart_line lines[1 + CHART_LANES];
	size_t count;
};

/* `unit` is "%", "kB" or "kB/s". */
void chart_draw_lines(const struct chart *chart, const char *label, const char *unit,
		      enum level level);

/* When each line's processes lived and died. The first gets no lane. */
void chart_draw_lanes(const struct chart *chart, const char *label);
