// SPDX-License-Identifier: MIT
#include "fuzz.h"

#include "base/number.h"
#include "base/text.h"
#include "collect/naming/args.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *raw = fuzz_text(data, size), *escaped = xcalloc(TEXT_ESCAPED_BYTES(strlen(raw)), 1);
	static struct args args;

	text_escape(escaped, raw, ESCAPE_CELL);
	for (const char *at = escaped; *at; at += text_char_bytes(at))
		assert(text_char_bytes(at) && (unsigned char)*at >= ' ');
	text_unescape(escaped);
	assert(strcmp(escaped, raw) == 0);

	assert(!known(number_parse(raw, 9)) || number_parse(raw, 9) >= 0);
	assert(!known(number_parse_kb(raw)) || number_parse_kb(raw) >= 0);
	text_unescape(raw);
	args_parse(&args, (const char *)data, size);
	assert(*args.name);
	free(raw);
	free(escaped);
	return 0;
}
