/* SPDX-License-Identifier: MIT */
/* Prometheus's text format. */
#pragma once

#include <stdio.h>

#include "analysis/meter.h"

struct recorder_state {
	int64_t samples;
	int64_t lost; /* UNKNOWN if exits are not watched */
	int64_t cpu_ns;
	int64_t own_kb;
	int64_t kernel_kb;
};

void metrics_print(const struct meter *meter, const struct recorder_state *recorder, FILE *out);

/* So that no reader ever sees a part of it. Reports nothing itself. */
int metrics_replace_file(const char *path, const struct meter *meter,
			 const struct recorder_state *recorder);
