/* SPDX-License-Identifier: MIT */
/* TIMEs and stretches in words, and commands that name one. */
#pragma once

#include "pipeline/outline.h"
#include "text/fmt.h"

/* Why that TIME is of no use; empty if it is. With `in_run`, one between two runs is not. */
struct phrase fmt_bad_moment(const struct outline *outline, const struct moment *moment,
			     bool in_run);

/* "from 03:12:00 to 03:15:00" */
struct phrase fmt_range(const struct source *source);

/* "gossip-bpf top FILE... --at TIME", for a shell. The caller frees it. */
char *command_for_moment(char *const *paths, size_t count, const struct source *source,
			 int64_t time_us);
