/* SPDX-License-Identifier: MIT */
/* `gossip-bpf top`: a screen for each interval of the machine or of a recording. */
#pragma once

#include "commands/top/ranking.h"

struct top_config {
	int64_t screens; /* UNKNOWN for no limit */
	int64_t lines;	 /* in each list; UNKNOWN for the default */
	int64_t interval_ns;
	struct top_view view;

	/* Only for a recording */
	char *const *paths;
	size_t path_count;
	struct time_range range;
	int64_t at_us; /* or 0 */
	bool may_skip;
	struct progress progress; /* used until the screen can show the progress */
};

/* Whether `top` takes over the terminal. A single screen is just printed, so that it stays. */
bool top_takes_terminal(const struct top_config *config);

/* Call this before opening the source, so that a signal meanwhile is not fatal. */
int top_catch_signals(void);

int top_run_live(struct source *source, int signal_fd, const struct top_config *config);
int top_run_recording(const struct top_config *config);
