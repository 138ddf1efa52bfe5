/* SPDX-License-Identifier: MIT */
/* TIME arguments and time ranges in words, and commands that name a time. */
#pragma once

#include "pipeline/outline.h"
#include "text/fmt.h"

/* Why a TIME cannot be used; empty if it can. `in_run` also rejects a time between two runs. */
struct phrase fmt_bad_moment(const struct outline *outline, const struct moment *moment,
			     bool in_run);

/* "from 03:12:00 to 03:15:00" */
struct phrase fmt_range(const struct source *source);

/* "gossip-bpf top FILE... --at TIME", for a shell. The caller frees it. */
char *command_for_moment(char *const *paths, size_t count, const struct source *source,
			 int64_t time_us);
