/* SPDX-License-Identifier: MIT */
/* A recording, in one file or in rotated parts, as one stream of rows in order of time. */
#pragma once

#include "model/row.h"

/* What the files say of themselves. */
struct provenance {
	bool plain; /* some part lacks the extended columns */
	bool torn;
	int64_t zone_us; /* of the first Timestamp */
};

/* Every row has its `time_us`, and every process row its `sample`, in the default format too. */
int replay(char *const *paths, size_t count, row_fn *take, void *context,
	   struct provenance *provenance);
