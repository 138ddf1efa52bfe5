// SPDX-License-Identifier: MIT
#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* As text_char_bytes(), and gives the character too. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t shortest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3fU);
	}
	if (*code < shortest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

size_t text_char_bytes(const char *text)
{
	uint32_t code;

	return decode(text, &code);
}

int text_width(const char *text)
{
	static locale_t utf8;
	locale_t before;
	int width = 0;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	while (*text) {
		uint32_t code;
		size_t bytes = decode(text, &code);

		/* -1 is for a character that has no known width. */
		width += abs(wcwidth((wchar_t)code));
		text += MAX(bytes, 1);
	}
	uselocale(before);
	return width;
}

uint32_t text_control_at(const char *text)
{
	uint32_t code;
	bool is_control;

	if (!decode(text, &code))
		return 0;
	is_control = code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c ||
		     code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
		     (code >= 0x2066 && code <= 0x2069);
	return is_control ? code : 0;
}

/* The length of the character at `text`, or 0 if it must be escaped. */
static size_t safe_bytes(const char *text, enum escape level, bool first)
{
	if (text_control_at(text))
		return 0;
	if (level >= ESCAPE_NAME && *text == '\\')
		return 0;
	if (level >= ESCAPE_CELL && first && strchr("=+-@", *text))
		return 0;
	return text_char_bytes(text);
}

size_t text_escape(char *out, const char *text, enum escape level)
{
	static const char digits[] = "0123456789abcdef";
	char *end = out;

	while (*text) {
		size_t bytes;

		if (*text > '\\' && *text <= '~') { /* lower case, which is most of any name */
			*end++ = *text++;
			continue;
		}
		bytes = safe_bytes(text, level, end == out);
		if (!bytes) {
			*end++ = '\\';
			*end++ = 'x';
			*end++ = digits[(unsigned char)*text >> 4];
			*end++ = digits[*text++ & 0xf];
		}
		while (bytes--)
			*end++ = *text++;
	}
	*end = '\0';
	return (size_t)(end - out);
}

void text_unescape(char *text)
{
	char *out = strchr(text, '\\');

	if (!out)
		return;
	for (const char *in = out; *in; out++) {
		if (in[0] == '\\' && in[1] == 'x' && isxdigit((unsigned char)in[2]) &&
		    isxdigit((unsigned char)in[3])) {
			*out = (char)strtol((char[]){ in[2], in[3], '\0' }, NULL, 16);
			in += 4;
		} else {
			*out = *in++;
		}
	}
	*out = '\0';
}

size_t text_cell_bytes(const char *text)
{
	size_t total = strlen("\"\"");

	for (const char *at = text; *at;) {
		size_t bytes = safe_bytes(at, ESCAPE_CELL, at == text);

		total += bytes ? bytes + (*at == '"') : strlen("\\xNN");
		at += MAX(bytes, 1);
	}
	return total;
}

size_t text_fitting_bytes(const char *text, size_t limit)
{
	size_t length = 0, bytes;

	while (text[length] && length + (bytes = MAX(text_char_bytes(text + length), 1)) <= limit)
		length += bytes;
	return length;
}

const char *text_join_path(char *out, const char *names, size_t bytes, const char *suffix)
{
	char *start = out + bytes;

	if (!bytes)
		return NULL;
	stpcpy(start, suffix);
	while (start > out) {
		size_t length = strnlen(names, (size_t)(start - out) - 1);

		start -= length + 1;
		*start = '/';
		memcpy(start + 1, names, length);
		names += length + 1;
	}
	return out;
}
