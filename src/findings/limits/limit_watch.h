/* SPDX-License-Identifier: MIT */
/* Sees in each sample which limits are reached. docs/limits.md has the rules. */
#pragma once

#include "findings/limits/limits.h"
#include "findings/limits/members.h"
#include "model/filter.h"
#include "pipeline/feed.h"

struct limit_watch {
	struct limits limits; /* a sink that comes later sees those of the sample that has ended */
	struct members members; /* and these ones' live processes */

	/* The rest is limit_watch.c's own. */
	const struct filter *filter; /* or NULL */
	struct source *source;
	struct watched_fs *file_systems;
	struct buffer cgroups; /* those of this sample that may be at a limit */
	int64_t now_us;	       /* of the machine's row */
	int64_t previous_us;
	int64_t machine_free_kb;
};

/* `filter` may be NULL. */
void limit_watch_attach(struct limit_watch *watch, struct feed *feed, const struct filter *filter);

/* After feed_finish(). Also accepts one that is all zeroes. */
void limit_watch_free(struct limit_watch *watch);
