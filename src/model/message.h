/* SPDX-License-Identifier: MIT */
/* Finds the cause of a failure, and its place, in a process's last words. */
#pragma once

#include "base/buffer.h"
#include "model/log_line.h"

#define MESSAGE_LINES 3
#define MESSAGE_BYTES 400 /* in a line; a longer one loses its middle */

struct message {
	char lines[MESSAGE_LINES][MESSAGE_BYTES + 1];
	size_t count;	     /* 0 if there is no message; lines[0] is then empty */
	size_t cause;	     /* the line that says most */
	enum line_rank rank; /* of that line */
};

/* `last_words` may be NULL. */
struct message message_of(const char *last_words);

static inline const char *message_cause(const struct message *message)
{
	return message->lines[message->cause];
}

/* Whether the message complains of something, and is not merely the last line. */
static inline bool message_is_complaint(const struct message *message)
{
	return message->rank >= RANK_GIVING_UP;
}

/* The lines with newlines between them, for the caller to free; NULL if there are none. */
char *message_text(const struct message *message);

/*
 * Appends the lines of `last_words` that the message is made of: whole, in their order, and each
 * with its newline. Returns the message's rank.
 */
enum line_rank message_keep_lines(struct buffer *out, const char *last_words);

/* Appends `line` as a message would have it, and a newline. */
void message_append_shortened(struct buffer *out, const char *line);
