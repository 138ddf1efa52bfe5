/* SPDX-License-Identifier: MIT */
/* `gossip-bpf top`: a screen for each interval of a source, until a key or a signal ends it. */
#pragma once

#include "analysis/groupings.h"
#include "model/filter.h"
#include "model/measures.h"
#include "model/source.h"

struct top_config {
	int64_t screens; /* UNKNOWN for no limit */
	int64_t lines;	 /* in each list; UNKNOWN for the default */
	enum measure_id order;
	const struct filter *filter;	 /* that the source applies */
	const struct grouping *grouping; /* or NULL */
};

/* Call this before opening the source, so that a signal meanwhile is not fatal. */
int top_catch_signals(void);

int top_run(struct source *source, int signal_fd, const struct top_config *config);
