// SPDX-License-Identifier: MIT
#include "csv/read/cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "base/text.h"
#include "model/measured.h"

/* Far above any real value, and low enough that the analyses can scale and add them. */
#define MAX_VALUE (INT64_C(1) << 53)
#define SAFE_DIGITS 15
#define MAX_NANOSECONDS (INT64_C(1) << 62)

/* Returns the separator or NUL after the cell, or NULL if the quotes are not as in RFC 4180. */
static char *take_quoted(struct cell *cell, char *at, char separator)
{
	*cell = (struct cell){ .text = ++at, .quoted = true, .number = -1 };
	while ((at = strchr(at, '"')) && at[1] == '"')
		at += 2;
	if (!at || (at[1] && at[1] != separator))
		return NULL;
	cell->length = (uint32_t)(at - cell->text);
	return at + 1;
}

/* Parses the number while scanning, since a second pass over the digits would double the cost. */
static char *take_plain(struct cell *cell, char *at, char separator)
{
	uint64_t number = 0;
	char *end = at;

	for (; *end >= '0' && *end <= '9'; end++)
		number = number * 10 + (uint64_t)(*end - '0');
	*cell = (struct cell){ .text = at, .number = (int64_t)number };
	if (*end != separator || end == at || end - at > SAFE_DIGITS)
		cell->number = -1;
	if (*end != separator)
		end = strchrnul(end, separator);
	cell->length = (uint32_t)(end - at);
	return end;
}

/* How many separators follow each other at `at`, up to `most`. */
static size_t count_empty(const char *at, char separator, size_t most)
{
	size_t count = 0;

	while (at[count] == separator)
		count++;
	return MIN(count, most);
}

void cells_split(struct cells *cells, char *line, char separator)
{
	struct cell *cell = cells->at;
	size_t count = 0;

	cells->bad_quotes = false;
	for (char *at = line;; at++) {
		size_t empty =
			count < DENSE_CELLS ? 0 : count_empty(at, separator, MAX_CELLS - 1 - count);
		char *end;

		at += empty;
		count += empty;
		end = *at == '"' ? take_quoted(cell, at, separator) : NULL;
		if (!end) {
			cells->bad_quotes |= *at == '"';
			end = take_plain(cell, at, separator);
		}
		cell++->index = (uint8_t)count++;
		at = end;
		if (!*at || count == MAX_CELLS)
			break;
	}
	cells->count = count;
	cells->stored = (size_t)(cell - cells->at);
}

struct cell cells_at(const struct cells *cells, size_t index)
{
	static char nothing[1];

	for (size_t i = MIN(index, DENSE_CELLS); i < cells->stored; i++)
		if (cells->at[i].index == index)
			return cells->at[i];
	return (struct cell){ .text = nothing, .number = -1 };
}

char *cell_string(struct cell cell)
{
	char *out = cell.text + cell.length;

	if (cell.quoted) {
		out = cell.text;
		for (const char *in = out; in < cell.text + cell.length; in += 1 + (*in == '"'))
			*out++ = *in;
	}
	*out = '\0';
	return cell.text;
}

/* pandas writes 12.0 in a column that has empty cells. 12.000 may be twelve thousand. */
static int64_t read_integer(const char *text)
{
	int64_t value = number_scan(&text);

	if (*text == '.')
		return strcmp(text + 1, "0") == 0 || strcmp(text + 1, "00") == 0 ? value : UNKNOWN;
	return *text ? UNKNOWN : value;
}

/*
 * pandas writes 0.000012 as 1.2e-05, which is exact and is accepted. A spreadsheet writes
 * 123456789012 as 1.23457E+11, which has lost its last digits and is refused.
 */
static int64_t read_exponent_form(const char *text, int decimals)
{
	size_t mantissa = strspn(text, "0123456789."), whole = strspn(text, "0123456789");
	long written_decimals = (long)(mantissa - MIN(whole + 1, mantissa));
	char *end;
	long double value = strtold(text, &end) * powl(10, decimals);

	if (!whole || *end || !strchr("eE", text[mantissa]) || value > MAX_NANOSECONDS ||
	    strtol(text + mantissa + 1, NULL, 10) > written_decimals)
		return UNKNOWN;
	/* Decimals beyond the column's are accepted only as floating-point rounding error. */
	return fabsl(value - roundl(value)) <= value * 1e-15L ? llroundl(value) : UNKNOWN;
}

static int64_t read_number(char *text, int decimals)
{
	char *comma = strchr(text, ',');
	int64_t value;

	if (comma)
		*comma = '.';
	value = decimals ? number_parse(text, decimals) : read_integer(text);
	if (!known(value) && strpbrk(text, "eE"))
		value = read_exponent_form(text, decimals);
	if (comma)
		*comma = ',';
	return value;
}

static int64_t read_choice(const char *text, const char *const *choices)
{
	for (int64_t i = 0; choices[i]; i++)
		if (strcasecmp(text, choices[i]) == 0)
			return i;
	return UNKNOWN;
}

static const char *read_value(struct cell cell, const struct column *column, int64_t *value)
{
	char *text = cell_string(cell_trim(cell));

	if (!*text)
		return NULL;
	switch (column->type) {
	case COLUMN_CHOICE: /* a later release may have more */
		*value = read_choice(text, column->choices);
		return NULL;
	case COLUMN_SIGNAL:
		*value = signal_number(text);
		return known(*value) ? NULL : "a signal's name";
	case COLUMN_MEASURED:
		*value = (int64_t)measured_parse(text);
		return NULL;
	case COLUMN_INTEGER:
		*value = read_number(text, 0);
		break;
	default:
		*value = read_number(text, column->type == COLUMN_TICKS ? 4 : 6);
	}
	if (!known(*value))
		return "a number with all its digits, and no sign, unit or thousands separator";
	if (*value > MAX_VALUE && (strcmp(column->unit, "ns") != 0 || *value > MAX_NANOSECONDS))
		return "a smaller number";
	return NULL;
}

const char *cells_read(const struct cells *cells, const struct column *const *order,
		       struct row *row, size_t *bad)
{
	for (size_t i = 0; i < cells->stored; i++) {
		const struct cell *cell = &cells->at[i];
		const struct column *column = order[cell->index];
		const char *expected;

		if (!column || !cell->length)
			continue;
		if (column->type == COLUMN_INTEGER && cell->number >= 0) {
			*column_number(column, row) = cell->number;
		} else if (column->type == COLUMN_TICKS && cell->number >= 0 &&
			   cell->number < MAX_VALUE / US_PER_TICK) {
			*column_number(column, row) = cell->number * US_PER_TICK;
		} else if (column->type == COLUMN_TEXT) {
			/* Before cell_string(): memchr() would stall on its store of the NUL. */
			bool escaped = memchr(cell->text, '\\', cell->length);

			*column_text(column, row) = cell_string(*cell);
			if (escaped)
				text_unescape(cell->text);
		} else if ((expected = read_value(*cell, column, column_number(column, row)))) {
			*bad = i;
			return expected;
		}
	}
	return NULL;
}
