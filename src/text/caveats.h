/* SPDX-License-Identifier: MIT */
/* What a recording lacks or leaves out, in words. These hold names as they are. */
#pragma once

#include "model/filter.h"
#include "text/fmt.h"

/* Why a rule cannot judge, to follow "the recording": "lost exits". `lacks` is not 0. */
const char *fmt_reason(uint64_t problems);

/* A sentence for each lack, with the flag that would help. Each ends in a newline. */
struct phrase fmt_caveats(uint64_t problems);

/*
 * Likewise for how the samples were spaced: lost exits, gaps, several runs, a clock that was
 * set.
 */
struct phrase fmt_breaks(const struct coverage *coverage);

/* As options: "--comm cc1 --pids 7,8". Empty if there is none. */
struct phrase fmt_filter(const struct filter *filter);

/* Of a recording, which keeps only the kinds: "--comm and --user". */
struct phrase fmt_filter_kinds(uint64_t measured);
