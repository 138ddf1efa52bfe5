// SPDX-License-Identifier: MIT
#include "text/markup.h"

#include <string.h>

#include "base/text.h"
#include "text/fmt.h"

void markup_text(FILE *out, const char *text, size_t limit)
{
	markup_safe_text(out, fmt_sentence(text).text, limit);
}

void markup_safe_text(FILE *out, const char *safe, size_t limit)
{
	for (const char *at = safe; *at; at += text_char_bytes(at)) {
		if ((size_t)(at - safe) >= limit) {
			fputs("…", out);
			return;
		}
		if (strchr("&<>\"'", *at))
			fprintf(out, "&#%d;", *at);
		else if (strncmp(at, "\xef\xbf", 2) == 0 && (unsigned char)at[2] >= 0xbe)
			fputs("\xef\xbf\xbd", out); /* XML has no U+FFFE or U+FFFF */
		else
			fwrite(at, 1, text_char_bytes(at), out);
	}
}
