// SPDX-License-Identifier: MIT
/* The kinds of value that options take. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "commands/options.h"
#include "model/filter.h"
#include "model/measures.h"
#include "model/moment.h"

#define MAX_SECONDS INT64_C(1000000000)

const char *option_flag(const struct option_spec *option, const char *value, void *field)
{
	*(bool *)field = true;
	return NULL;
}

const char *option_text(const struct option_spec *option, const char *value, void *field)
{
	*(const char **)field = value;
	return *value ? NULL : "a name";
}

const char *option_texts(const struct option_spec *option, const char *value, void *field)
{
	struct text_list *list = field;

	list->texts = grow_array(list->texts, list->count, sizeof(*list->texts));
	return option_text(option, value, &list->texts[list->count++]);
}

const char *option_seconds(const struct option_spec *option, const char *value, void *field)
{
	int64_t ns = number_parse_seconds(value);

	*(int64_t *)field = ns;
	return known(ns) && ns <= MAX_SECONDS * NS_PER_S ? NULL : "seconds, such as 1 or 0.5";
}

const char *option_period(const struct option_spec *option, const char *value, void *field)
{
	return option_seconds(option, value, field) || !*(int64_t *)field
		       ? "seconds above 0, such as 90 or 5m"
		       : NULL;
}

const char *option_count(const struct option_spec *option, const char *value, void *field)
{
	*(int64_t *)field = number_parse(value, 0);
	return known(*(int64_t *)field) ? NULL : "a whole number, 0 or more";
}

const char *option_limit(const struct option_spec *option, const char *value, void *field)
{
	if (option_count(option, value, field) && strcasecmp(value, "inf") != 0)
		return "a whole number, 0 or more, or 'inf'";
	return NULL;
}

const char *option_top(const struct option_spec *option, const char *value, void *field)
{
	const char *expected = option_limit(option, value, field);

	if (!known(*(int64_t *)field))
		*(int64_t *)field = INT64_MAX;
	return expected;
}

const char *option_moment(const struct option_spec *option, const char *value, void *field)
{
	return moment_parse(field, value) ? NULL : "a time such as " MOMENT_EXAMPLES;
}

static int64_t parse_percent(const char *value, int decimals)
{
	size_t length = strlen(value);
	char number[NUMBER_BYTES];

	length -= length && value[length - 1] == '%';
	snprintf(number, sizeof(number), "%.*s", (int)length, value);
	return length < sizeof(number) ? number_parse(number, decimals) : UNKNOWN;
}

const char *option_permille(const struct option_spec *option, const char *value, void *field)
{
	*(int64_t *)field = parse_percent(value, 1);
	return known(*(int64_t *)field) ? NULL : "a percentage, such as 10";
}

const char *option_cpu_share(const struct option_spec *option, const char *value, void *field)
{
	int64_t ppm = parse_percent(value, 4);

	*(int64_t *)field = ppm;
	return ppm > 0 && ppm <= 1000000 ? NULL : "a percentage above 0 and up to 100, such as 1";
}

const char *option_size(const struct option_spec *option, const char *value, void *field)
{
	int64_t kb = number_parse_kb(value);

	*(int64_t *)field = kb;
	return known(kb) && kb < INT64_MAX / 2048 ? NULL : "kB, or a size such as 10M or 1.5G";
}

const char *option_choice(const struct option_spec *option, const char *value, void *field)
{
	const char *word = option->value;

	for (int index = 0; *word; index++) {
		size_t length = strcspn(word, "|");

		if (length == strlen(value) && strncasecmp(word, value, length) == 0) {
			*(int *)field = index;
			return NULL;
		}
		word += length + (word[length] == '|');
	}
	return option->value;
}

const char *option_measure(const struct option_spec *option, const char *value, void *field)
{
	int index;

	if (option_choice(option, value, &index))
		return option->value;
	for_each_measure (id)
		if (strcasecmp(value, measures[id].name) == 0)
			*(int *)field = (int)id;
	return NULL;
}

const char *option_pids(const struct option_spec *option, const char *value, void *field)
{
	static const char separators[] = ", \t\r\n";
	struct pid_list *list = field;

	value += strspn(value, separators);
	do {
		int64_t pid = number_scan(&value);

		if (pid < 1 || pid > INT_MAX || (*value && !strchr(separators, *value)))
			return "PIDs separated by commas or spaces";
		list->pids = grow_array(list->pids, list->count, sizeof(*list->pids));
		list->pids[list->count++] = (pid_t)pid;
		value += strspn(value, separators);
	} while (*value);
	return NULL;
}
