/* SPDX-License-Identifier: MIT */
/* One screen of `gossip-bpf top`. */
#pragma once

#include <stdio.h>

#include "analysis/top.h"
#include "model/filter.h"

/* Lines other than those of its two lists, at most. */
#define TOP_OVERHEAD_LINES 6

/* After top_choose_lines(). Optional measures are shown as far as `width` has room for them. */
void top_print(const struct top *top, const struct filter *filter, int width, FILE *out);
