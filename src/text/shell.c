// SPDX-License-Identifier: MIT
#include "text/shell.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define PLAIN_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+,:@%-"

/* Bytes that are unsafe for a terminal are written as $'\x1b', which bash and zsh accept. */
void shell_add_word(struct buffer *out, const char *word)
{
	char *escaped = xcalloc(TEXT_ESCAPED_BYTES(strlen(word)), 1);
	bool has_escapes = text_escape(escaped, word, ESCAPE_TERMINAL) != strlen(word);
	const char *quote = word[strspn(word, PLAIN_IN_SHELL)] ? "'" : "";

	if (has_escapes)
		text_escape(escaped, word, ESCAPE_NAME);
	buffer_printf(out, " %s%s%s", has_escapes ? "$" : "", quote,
		      *word == '-' && word[1] ? "./" : "");
	for (const char *at = escaped; *at; at++)
		if (*at == '\'')
			buffer_puts(out, has_escapes ? "\\'" : "'\\''");
		else
			buffer_append(out, at, 1);
	buffer_puts(out, quote);
	free(escaped);
}
