/* SPDX-License-Identifier: MIT */
/* One screen of `gossip-bpf top`. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "commands/top/ranking.h"
#include "text/fmt.h"

/* A line of one of the lists. */
struct top_cursor {
	enum top_list_id list;
	size_t line;
	bool shown;
};

struct top_room {
	int width;     /* optional measures are shown only if they fit */
	int height;    /* or 0 for no limit */
	int64_t lines; /* in each list; UNKNOWN for what fits, or else 20 */
	bool redrawn;  /* the screen is redrawn in place, so it must not scroll */
	bool failed;   /* show the TOP_FAILED list */
	bool dated;
};

/* Chooses the lines that are shown, among them the cursor's, and prints them. */
void top_print(struct top *top, const struct top_room *room, const struct top_cursor *cursor,
	       FILE *out);

bool top_has_last_words(const struct top *top);

struct phrase top_heading(const struct top *top, bool dated);

/* All that the interval holds of the processes of one line, as lines for a terminal. */
void top_details(struct buffer *out, const struct top *top, enum top_list_id list,
		 const struct group_key *key);

/* Formats a time by the wall clock as it was set in the interval. */
struct word top_fmt_clock(const struct top *top, int64_t time_us, enum time_style style);
