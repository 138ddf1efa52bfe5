/* SPDX-License-Identifier: MIT */
/* What `top` is showing, shared by its loop (top.c) and its keys (actions.c). */
#pragma once

#include "commands/loop.h"
#include "commands/top/draw.h"
#include "commands/top/player.h"
#include "commands/top/top.h"
#include "text/screen.h"

enum top_page {
	PAGE_LISTS,
	PAGE_DETAILS,
	PAGE_RESOURCES,
	PAGE_HELP,
};

struct top_session {
	const struct top_config *config;
	struct loop loop;
	struct screen screen;
	struct player player;
	struct top_view view;
	struct top top; /* of the current interval */
	int64_t screens;
	bool paused;
	bool suspend;	     /* SIGTSTP has come */
	bool stale;	     /* the screen must be drawn again */
	int64_t progress_ns; /* when a long read next shows its progress */

	enum top_page page;
	struct top_cursor cursor;
	size_t scroll; /* lines of the details or the help that are above the screen */
	struct {
		enum top_list_id list;
		struct group_key key; /* owns its strings */
	} detailed;

	/* The bottom line: a question being answered, or else a message until the next key */
	const struct question *question;
	char answer[MAX_SEARCH_BYTES];
	struct phrase message;
};

struct question {
	const char *prompt;
	int (*take_answer)(struct top_session *session);
};

/* Call after the interval or the view has changed. */
void top_session_rank(struct top_session *session);

/* Puts the cursor on the process that ended badly at that time, if one did. */
void top_session_point_at(struct top_session *session, int64_t time_us);

/* As player_step(), within the time range. */
int top_session_step(struct top_session *session, bool forward);

/* Returns -ECANCELED if the key started a long read, and the user stopped it. */
int top_take_key(struct top_session *session, int key);

/* What `?` shows. */
void top_help(struct buffer *out);
