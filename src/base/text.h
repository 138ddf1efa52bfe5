/* SPDX-License-Identifier: MIT */
/* UTF-8 and escaping. Process names are arbitrary bytes, but must be written as valid text. */
#pragma once

#include <string.h>

#include "base/base.h"

#define TEXT_ESCAPED_BYTES(length) (4 * (length) + 1)

/* Each level adds to the one before. */
enum escape {
	ESCAPE_TERMINAL, /* control characters and invalid UTF-8 */
	ESCAPE_NAME,	 /* backslash, so that escaping can be undone */
	ESCAPE_CELL,	 /* a first character that makes a spreadsheet see a formula */
};

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The bytes in the valid UTF-8 character at `text`, or 0. */
size_t text_char_bytes(const char *text);

/*
 * The character at `text` if it is a control character, or one such as U+202E that reorders the
 * text or begins a line; else 0.
 */
uint32_t text_control_at(const char *text);

/* The cells that valid UTF-8 takes on a terminal: two for a CJK character, none for an accent. */
int text_width(const char *text);

/* Writes what is unsafe as \xNN, and returns the length. `out` holds TEXT_ESCAPED_BYTES. */
size_t text_escape(char *out, const char *text, enum escape level);
void text_unescape(char *text);

/* The most bytes that the text takes as a CSV cell, escaped and quoted. */
size_t text_cell_bytes(const char *text);

/* How much of the text fits in `limit` bytes, with no character cut in two. */
size_t text_fitting_bytes(const char *text, size_t limit);

/* "c\0b\0a\0" becomes "/a/b/c", and then the suffix. NULL if there are no bytes. */
const char *text_join_path(char *out, const char *names, size_t bytes, const char *suffix);
