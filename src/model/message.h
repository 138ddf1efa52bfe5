/* SPDX-License-Identifier: MIT */
/* Finds the error message in a process's last words. Each runtime puts it somewhere else. */
#pragma once

#include "base/buffer.h"

#define MESSAGE_BYTES 400

struct message {
	char text[MESSAGE_BYTES + 1]; /* empty if there is none */
};

/* `last_words` may be NULL. */
struct message message_of(const char *last_words);

/*
 * Appends the few lines that are worth keeping: that message, up to two complaints before it, and
 * the frame of a backtrace that is nearest to it. Each ends in a newline.
 */
void message_keep_telling_lines(struct buffer *out, const char *last_words);
