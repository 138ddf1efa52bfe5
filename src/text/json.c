// SPDX-License-Identifier: MIT
#include "text/json.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"

static void write_string(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	while (*text) {
		size_t bytes = text_char_bytes(text);
		unsigned char byte = (unsigned char)*text;

		if (!bytes)
			fprintf(out, "\\\\x%02x", byte);
		else if (byte == '"' || byte == '\\')
			fprintf(out, "\\%c", byte);
		else if (byte == '<' || text_control_at(text)) /* '<', for use in a page */
			fprintf(out, "\\u%04x", text_control_at(text) ?: byte);
		else
			fwrite_unlocked(text, 1, bytes, out);
		text += MAX(bytes, 1);
	}
	putc_unlocked('"', out);
}

static void begin_member(struct json *json, const char *key)
{
	if (json->has_member)
		putc_unlocked(',', json->out);
	if (json->depth && json->depth <= json->lines_to_depth)
		fprintf(json->out, "\n%*s", 2 * json->depth, "");
	json->has_member = true;
	if (key) {
		write_string(json->out, key);
		fputs_unlocked(json->depth <= json->lines_to_depth ? ": " : ":", json->out);
	}
}

void json_open(struct json *json, const char *key, char bracket)
{
	begin_member(json, key);
	putc_unlocked(bracket, json->out);
	json->depth++;
	json->has_member = false;
}

void json_close(struct json *json, char bracket)
{
	if (json->depth-- <= json->lines_to_depth && json->has_member)
		fprintf(json->out, "\n%*s", 2 * json->depth, "");
	putc_unlocked(bracket, json->out);
	json->has_member = true;
	if (!json->depth)
		putc_unlocked('\n', json->out);
}

void json_text(struct json *json, const char *key, const char *text)
{
	begin_member(json, key);
	if (text)
		write_string(json->out, text);
	else
		fputs_unlocked("null", json->out);
}

void json_fixed(struct json *json, const char *key, int64_t value, int decimals)
{
	char digits[NUMBER_BYTES];

	if (!known(value)) {
		json_text(json, key, NULL);
		return;
	}
	begin_member(json, key);
	if (value < 0)
		putc_unlocked('-', json->out);
	*number_write(digits, imaxabs(value), decimals) = '\0';
	fputs_unlocked(digits, json->out);
}

void json_integer(struct json *json, const char *key, int64_t value)
{
	json_fixed(json, key, value, 0);
}

void json_measure(struct json *json, const char *key, enum measure_id id, int64_t value)
{
	json_fixed(json, key, value, unit_decimals(measures[id].unit));
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_member(json, key);
	fputs_unlocked(value ? "true" : "false", json->out);
}
