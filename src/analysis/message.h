/* SPDX-License-Identifier: MIT */
/* The line of a process's last words that says most. Each runtime puts it somewhere else. */
#pragma once

#define MESSAGE_BYTES 400

struct message {
	char text[MESSAGE_BYTES + 1]; /* empty if there is none */
};

/* Takes NULL too. */
struct message message_of(const char *last_words);
