/* SPDX-License-Identifier: MIT */
/* The file that --prometheus keeps for node_exporter. */
#pragma once

#include "analysis/metrics.h"

struct metrics_file {
	const char *path;
	bool failing;
};

/* Refuses a path that cannot be written, or whose replacement would destroy something. */
int metrics_file_check(const char *path, const char *recording);

/* No reader ever sees a part of it. The recording matters more, so a failure is only a warning. */
void metrics_file_replace(struct metrics_file *file, const struct metrics *metrics);
