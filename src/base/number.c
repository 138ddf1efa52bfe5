// SPDX-License-Identifier: MIT
#include "base/number.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool append_digit(int64_t *value, int digit)
{
	return !__builtin_mul_overflow(*value, 10, value) &&
	       !__builtin_add_overflow(*value, digit, value);
}

int64_t number_scan(const char **cursor)
{
	bool valid = is_digit(**cursor);
	int64_t value = 0;

	for (; is_digit(**cursor); ++*cursor)
		valid &= append_digit(&value, **cursor - '0');
	return valid ? value : UNKNOWN;
}

static int64_t scan_decimal(const char **cursor, int decimals)
{
	int64_t value = **cursor == '.' && is_digit((*cursor)[1]) ? 0 : number_scan(cursor);
	bool point = decimals && **cursor == '.';

	if (!known(value))
		return UNKNOWN;
	*cursor += point;
	while (decimals--)
		if (!append_digit(&value, point && is_digit(**cursor) ? *(*cursor)++ - '0' : 0))
			return UNKNOWN;
	while (point && is_digit(**cursor))
		++*cursor;
	return value;
}

int64_t number_parse(const char *text, int decimals)
{
	int64_t value = scan_decimal(&text, decimals);

	return *text ? UNKNOWN : value;
}

int64_t number_parse_seconds(const char *text)
{
	int64_t ns = scan_decimal(&text, 9), unit = *text == 'h' ? 3600 : *text == 'm' ? 60 : 1;

	if (!known(ns) || !strchr("smh", *text) || (*text && text[1]))
		return UNKNOWN;
	return __builtin_mul_overflow(ns, unit, &ns) ? UNKNOWN : ns;
}

int64_t number_parse_kb(const char *text)
{
	static const char units[] = "KMGT";
	int64_t thousandths = scan_decimal(&text, 3);
	const char *unit = *text ? strchr(units, toupper((unsigned char)*text++)) : units;

	if (!known(thousandths) || !unit)
		return UNKNOWN;
	if (*text && strcasecmp(text, "B") != 0 && strcasecmp(text, "iB") != 0)
		return UNKNOWN;
	if (__builtin_mul_overflow(thousandths, INT64_C(1) << 10 * (unit - units), &thousandths))
		return UNKNOWN;
	return thousandths / 1000;
}

char *number_write(char *out, int64_t value, int decimals)
{
	uint64_t rest = (uint64_t)value;
	char digits[NUMBER_BYTES], *end = digits + sizeof(digits), *first = end;

	if (rest < 10 && !decimals) { /* half of all cells */
		*out = (char)('0' + rest);
		return out + 1;
	}
	if (decimals) {
		for (; decimals--; rest /= 10)
			*--first = (char)('0' + rest % 10);
		*--first = '.';
	}
	do
		*--first = (char)('0' + rest % 10);
	while (rest /= 10);
	return mempcpy(out, first, (size_t)(end - first));
}
