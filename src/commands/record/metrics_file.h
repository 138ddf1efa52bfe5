/* SPDX-License-Identifier: MIT */
/* The file that --prometheus keeps for node_exporter, in Prometheus's text format. */
#pragma once

#include <stdio.h>

#include "commands/record/metrics.h"

struct metrics_file {
	const char *path;
	bool failing;
};

/* Refuses a path that cannot be written, or whose replacement would destroy something. */
int metrics_file_check(const char *path, const char *recording);

/* Replaces the file atomically. A failure is only a warning, since the recording matters more. */
void metrics_file_replace(struct metrics_file *file, const struct metrics *metrics);

void metrics_print(const struct metrics *metrics, FILE *out);
