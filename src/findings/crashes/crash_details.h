/* SPDX-License-Identifier: MIT */
/* What an exit row tells of why a process died, kept for the finding that it is part of. */
#pragma once

#include "model/row.h"

#define MAX_SITES 8 /* in one loop, or among one program's crashes */

/* Each text is a cell, or NULL. */
struct crash_details {
	const char *stack;
	const char *build_ids;
	const char *last_words;
	const char *cmdline;
	bool stack_overflow;
};

/* Deaths with the same first frames; and where those are not the program's, the same message. */
struct crash_site {
	uint32_t key;	    /* of the frames, or without a stack of the message; 0 with neither */
	uint32_t words_key; /* of the message, if it counts beside the frames and is known; or 0 */
	int64_t count;
	struct crash_details details; /* of the latest death; last words of the latest with any */
	struct chain *chain;	      /* of the latest death; or NULL */
};

/* The crash site of one death. It borrows the row's texts. */
struct crash_site crash_site_of_row(const struct row *row);

/* Most deaths were not listened to, so one without a message may be at any site with its frames. */
static inline bool crash_site_words_agree(const struct crash_site *a, const struct crash_site *b)
{
	return !a->words_key || !b->words_key || a->words_key == b->words_key;
}

static inline bool crash_site_matches(const struct crash_site *a, const struct crash_site *b)
{
	return a->key == b->key && crash_site_words_agree(a, b);
}

/*
 * Adds the count, and copies the crash details. All copies together have a limit of 64 MB, and past
 * that a crash site keeps the details that it had.
 */
void crash_site_add(struct crash_site *kept, const struct crash_site *later);
void crash_site_free(struct crash_site *kept);

/* Takes a copy of `last_words`, which may be NULL, if they say more than the site's own. */
void crash_site_offer_words(struct crash_site *kept, const char *last_words);
