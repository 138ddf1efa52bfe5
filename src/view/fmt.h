/* SPDX-License-Identifier: MIT */
/* Numbers and findings as people read them. Each result is a value, to use within one expression.
 */
#pragma once

#include "analysis/loops.h"

struct word {
	char text[48];
};

struct phrase {
	char text[2048];
};

/* All give "-" for UNKNOWN. */
struct word fmt_count(int64_t count);			  /* 12,345 */
struct word fmt_counted(int64_t count, const char *noun); /* 1 crash, 2 crashes */
struct word fmt_size(int64_t kb);			  /* 1.5 MB */
struct word fmt_duration(int64_t us);			  /* 630 us, 41 s, 2.5 h */

struct word fmt_cpu(int64_t ns); /* likewise */
struct word fmt_id(int64_t id);	 /* 12345 */

/* Appends what fits. */
void phrase_add(struct phrase *phrase, const char *format, ...) PRINTF_LIKE(2);

/* A name, safe for a terminal. A very long one is cut. */
struct phrase fmt_name(const char *name);

/* These hold names as they are: escape them for wherever they go. */
struct phrase
fmt_exit_reason(const struct exit_reason *exit_reason); /* SIGSEGV at libfoo.so+0x1a2b */
struct phrase fmt_loop(const struct crash_loop *loop);	/* worker: 200 runs in 41 s, ... */
