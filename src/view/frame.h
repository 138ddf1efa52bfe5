/* SPDX-License-Identifier: MIT */
/* One screen of `gossip-bpf top`. */
#pragma once

#include <stdio.h>

#include "analysis/ranking.h"

struct frame {
	const struct ranking *ranking;
	const char *timestamp;
	int64_t elapsed_ns;
	int64_t cpus;
	int64_t lost;  /* UNKNOWN if exits are not watched */
	size_t living; /* how many of each to show */
	size_t dead;
};

/* Lines that are not a contender's, at most. */
#define FRAME_OVERHEAD_LINES 6

void frame_print(const struct frame *frame, FILE *out);
