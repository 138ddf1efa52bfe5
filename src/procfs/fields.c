// SPDX-License-Identifier: MIT
#include "procfs/fields.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

static int64_t *slot(const struct field *field, void *target)
{
	return (int64_t *)((char *)target + field->offset);
}

void fields_clear(const struct field_table *table, void *target)
{
	for (size_t i = 0; i < table->count; i++)
		*slot(&table->fields[i], target) = UNKNOWN;
}

/* A count ends its line. Any other value is followed by " kB", or by a tab and more values. */
static int read_value(const char *text, bool is_count, int64_t *value)
{
	while (*text == ' ' || *text == '\t')
		text++;
	*value = number_scan(&text);
	if (is_count ? *text != '\n' : *text != '\t' && !(*text == ' ' && (text[1] | 0x20) == 'k'))
		*value = UNKNOWN;
	return known(*value) ? 1 : -EINVAL;
}

int fields_parse_line(const struct field_table *table, const char *line, void *target, size_t *next)
{
	size_t length = strcspn(line, ":\n"), at = *next;

	if (line[length] != ':')
		return 0;
	for (size_t tries = 0; tries < table->count; tries++) {
		const struct field *field = &table->fields[at];

		at = at + 1 < table->count ? at + 1 : 0;
		if (field->length != length || (*field->key ^ *line) & ~0x20 ||
		    strncasecmp(field->key, line, length) != 0)
			continue;
		*next = at;
		return read_value(line + length + 1, field->is_count, slot(field, target));
	}
	return 0;
}

size_t fields_parse(const struct field_table *table, const char *text, void *target)
{
	size_t found = 0, next = 0;

	fields_clear(table, target);
	while (*text) {
		found += fields_parse_line(table, text, target, &next) > 0;
		text = strchrnul(text, '\n');
		text += *text != '\0';
	}
	return found;
}
