/* SPDX-License-Identifier: MIT */
/* Finds any interval of a recording, reading as little as it can; or a recent live interval. */
#pragma once

#include <sys/types.h>

#include "commands/top/ranking.h"
#include "pipeline/outline.h"

struct player {
	struct feed feed;
	struct intervals intervals;
	struct interval *current; /* NULL until there is one */

	/* The rest is player.c's own. */
	struct source *source;
	char *const *paths; /* NULL for the live machine */
	size_t path_count;
	struct progress progress;
	int64_t first_us;
	bool may_skip;
	bool has_skipped;
	bool at_end;
	off_t size; /* of the files, when they were opened */

	struct outline outline;
	off_t outline_size;

	struct crash_search {
		const struct top_view *view; /* or NULL */
		int64_t after_us;
		int64_t until_us;
		bool latest;
		int64_t found_us; /* a time in the interval that shows the crash */
		int64_t death_us;
	} search;
};

/* The live source stays the caller's, who also runs the feed. With `history`, the past is kept. */
void player_init_live(struct player *player, struct source *source, bool history);
void player_init_recording(struct player *player, char *const *paths, size_t count, bool may_skip,
			   struct progress progress);
void player_free(struct player *player);

/*
 * player_go_to() and player_step() make an interval current and return 1; or 0 if there is no such
 * interval. A time outside the recording leads to the first or the last interval.
 */
int player_go_to(struct player *player, int64_t time_us);
int player_step(struct player *player, bool forward);

/*
 * As player_step(), to the next or previous crash that the view shows. Sets *time_us to its time.
 */
int player_go_to_crash(struct player *player, const struct top_view *view, bool forward,
		       int64_t *time_us);

/* The outline of the recording as it is now, or of the live history. The player owns it. */
int player_outline(struct player *player, const struct outline **outline);
