// SPDX-License-Identifier: MIT
#include "procfs/fields.h"

#include <string.h>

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

bool fields_parse_line(const struct field_table *table, const char *line, void *target,
		       size_t *next)
{
	const char *value = line;
	size_t length, at = *next;

	while (*value > ' ' && *value != ':')
		value++;
	if (*value != ':')
		return false;
	length = (size_t)(value - line);
	for (size_t tries = 0; tries < table->count; tries++) {
		const struct field *field = &table->fields[at];

		at = at + 1 < table->count ? at + 1 : 0;
		if (field->length != length || memcmp(field->key, line, length) != 0)
			continue;
		do
			value++;
		while (*value == ' ' || *value == '\t');
		*slot(field, target) = number_scan(&value);
		*next = at;
		return known(*slot(field, target));
	}
	return false;
}

size_t fields_parse(const struct field_table *table, const char *text, void *target)
{
	size_t found = 0, next = 0;

	fields_clear(table, target);
	while (*text) {
		found += fields_parse_line(table, text, target, &next);
		text = strchrnul(text, '\n');
		text += *text != '\0';
	}
	return found;
}
