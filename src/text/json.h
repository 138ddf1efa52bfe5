/* SPDX-License-Identifier: MIT */
/* Writing JSON. `key` is NULL inside an array and at the top. */
#pragma once

#include <stdio.h>

#include "model/measures.h"

struct json {
	FILE *out;
	int depth;
	int lines_to_depth; /* down to this depth, each member gets a line of its own */
	bool has_member;
};

/* `bracket` is '{' or '[', and '}' or ']' to close. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* NULL and UNKNOWN become null. A byte that is not UTF-8 becomes the four characters \xNN. */
void json_text(struct json *json, const char *key, const char *text);
void json_integer(struct json *json, const char *key, int64_t value);
void json_fixed(struct json *json, const char *key, int64_t value, int decimals);
void json_measure(struct json *json, const char *key, enum measure_id id, int64_t value);
void json_bool(struct json *json, const char *key, bool value);
