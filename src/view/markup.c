// SPDX-License-Identifier: MIT
#include "view/markup.h"

#include <string.h>

#include "base/text.h"
#include "view/fmt.h"

void markup_text(FILE *out, const char *text, size_t limit)
{
	const struct phrase safe = fmt_sentence(text);

	for (const char *at = safe.text; *at; at += text_char_bytes(at)) {
		if ((size_t)(at - safe.text) >= limit) {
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
