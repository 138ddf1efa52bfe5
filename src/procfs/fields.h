/* SPDX-License-Identifier: MIT */
/* The "Key:   123 kB" lines of smaps, smaps_rollup, status and their like. */
#pragma once

#include "base/base.h"

struct field {
	const char *key;
	size_t length;
	size_t offset; /* of an int64_t */
	bool is_count; /* no unit follows it */
};

#define FIELD(key, type, member)                                    \
	{                                                           \
		key, sizeof(key) - 1, offsetof(type, member), false \
	}
#define COUNT_FIELD(key, type, member)                             \
	{                                                          \
		key, sizeof(key) - 1, offsetof(type, member), true \
	}

struct field_table {
	const struct field *fields;
	size_t count;
};

/* Marks every field of `target` as not measured. */
void fields_clear(const struct field_table *table, void *target);

/*
 * Returns 1 if the line's key is in the table and its value was stored, 0 for any other line, and
 * -EINVAL for a bad value. The search begins at *next, which it moves on: in the kernel's order
 * each key is found at the first try.
 */
int fields_parse_line(const struct field_table *table, const char *line, void *target,
		      size_t *next);

/* Clears `target`, parses every line of `text`, and returns the number of values found. */
size_t fields_parse(const struct field_table *table, const char *text, void *target);
