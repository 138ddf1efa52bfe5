// SPDX-License-Identifier: MIT
#include "model/measured.h"

#include <string.h>
#include <strings.h>

#define SPACES " \xc2\xa0" /* a spreadsheet can save no-break spaces */

static const char *const words[MEASURED_BITS] = {
#define MEASURED(name, word, sentence) (word),
#include "model/measured.def"
};

char *measured_write(char *out, uint64_t measured)
{
	const char *start = out;

	for (size_t bit = 0; bit < MEASURED_BITS; bit++) {
		if (!(measured & BIT(bit)))
			continue;
		if (out != start)
			*out++ = ' ';
		out = mempcpy(out, words[bit], strlen(words[bit]));
	}
	return out;
}

uint64_t measured_parse(const char *text)
{
	uint64_t measured = 0;

	while (*text) {
		size_t length = strcspn(text, SPACES);

		for (size_t bit = 0; bit < MEASURED_BITS; bit++)
			if (strlen(words[bit]) == length &&
			    strncasecmp(words[bit], text, length) == 0)
				measured |= BIT(bit);
		text += length + strspn(text + length, SPACES);
	}
	/* Format 3 wrote "changed" in place of "live", and "only-failures" in place of "exits". */
	return measured | (measured & WITH_CHANGED_ROWS ? HAS_LIVE : 0) |
	       (measured & ONLY_FAILURES ? HAS_EXITS : 0);
}
