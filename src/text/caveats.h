/* SPDX-License-Identifier: MIT */
/* What a recording lacks or leaves out, in words. Names are not escaped. */
#pragma once

#include "model/filter.h"
#include "text/fmt.h"

/* Why a rule cannot judge, to follow "the recording": "lost exits". `problems` is not 0. */
const char *fmt_reason(uint64_t problems);

/* A sentence for each problem, with the flag that would help. Each ends in a newline. */
struct phrase fmt_caveats(uint64_t problems);

/* Sentences on lost exits, gaps, several runs and clock steps. Each ends in a newline. */
struct phrase fmt_breaks(const struct coverage *coverage);

/* A filter as options: "--comm cc1 --pids 7,8". Empty if there is none. */
struct phrase fmt_filter(const struct filter *filter);

/* A recording's filter, of which Measured keeps only the kinds: "--comm and --user". */
struct phrase fmt_filter_kinds(uint64_t measured);
