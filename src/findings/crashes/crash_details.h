/* SPDX-License-Identifier: MIT */
/* What an exit row tells of why a process died, kept for the finding that it is part of. */
#pragma once

#include "model/row.h"

#define MAX_SITES 8 /* in one loop, or among one program's crashes */

/* Each is a cell, or NULL. */
struct crash_details {
	const char *stack;
	const char *build_ids;
	const char *last_words;
	const char *cmdline;
};

/* Deaths with the same first frames; or without a stack, with the same message. */
struct crash_site {
	uint32_t key; /* 0 for deaths with neither a stack nor last words */
	int64_t count;
	struct crash_details details; /* of the latest death; last words of the latest with any */
	struct chain *chain;	      /* of the latest death; or NULL */
};

/* The crash site of one death. It borrows the row's texts. */
struct crash_site crash_site_of_row(const struct row *row);

/*
 * Adds the count, and copies the crash details. All copies together have a limit of 64 MB, and past
 * that a crash site keeps the details that it had.
 */
void crash_site_add(struct crash_site *kept, const struct crash_site *later);
void crash_site_free(struct crash_site *kept);
