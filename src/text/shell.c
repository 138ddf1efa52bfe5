// SPDX-License-Identifier: MIT
#include "text/shell.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define PLAIN_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+,:@%-"

/* What a terminal must not see is written as $'\x1b', which bash and zsh take. */
void shell_add_word(struct buffer *out, const char *word)
{
	char *escaped = xcalloc(TEXT_ESCAPED_BYTES(strlen(word)), 1);
	bool odd = text_escape(escaped, word, ESCAPE_TERMINAL) != strlen(word);
	const char *quote = word[strspn(word, PLAIN_IN_SHELL)] ? "'" : "";

	if (odd)
		text_escape(escaped, word, ESCAPE_NAME);
	buffer_printf(out, " %s%s%s", odd ? "$" : "", quote, *word == '-' && word[1] ? "./" : "");
	for (const char *at = escaped; *at; at++)
		if (*at == '\'')
			buffer_puts(out, odd ? "\\'" : "'\\''");
		else
			buffer_append(out, at, 1);
	buffer_puts(out, quote);
	free(escaped);
}
