// SPDX-License-Identifier: MIT
#include "format/cells.h"

#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "base/text.h"

/* Far above any real value, and low enough that the analyses can scale and add them. */
#define MAX_VALUE (INT64_C(1) << 53)
#define MAX_NANOSECONDS (INT64_C(1) << 62)

/* Returns the separator or NUL after the cell, or NULL if the quotes are not as in RFC 4180. */
static char *take_quoted(struct cell *cell, char *at, char separator)
{
	*cell = (struct cell){ .text = ++at, .quoted = true };
	while ((at = strchr(at, '"')) && at[1] == '"')
		at += 2;
	if (!at || (at[1] && at[1] != separator))
		return NULL;
	cell->length = (uint32_t)(at - cell->text);
	return at + 1;
}

void cells_split(struct cells *cells, char *line, char separator)
{
	size_t count = 0;

	cells->bad_quotes = false;
	for (char *at = line;; at++) {
		struct cell *cell = &cells->at[count++];
		char *end = *at == '"' ? take_quoted(cell, at, separator) : NULL;

		if (!end) {
			cells->bad_quotes |= *at == '"';
			for (end = at; *end != separator && *end;)
				end++;
			*cell = (struct cell){ .text = at, .length = (uint32_t)(end - at) };
		}
		at = end;
		if (!*at || count == MAX_CELLS)
			break;
	}
	cells->count = count;
}

struct cell cell_trim(struct cell cell)
{
	while (cell.length && strchr(" \t", cell.text[cell.length - 1]))
		cell.length--;
	for (; cell.length && strchr(" \t", *cell.text); cell.length--)
		cell.text++;
	return cell;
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

	if (*text == '.' || *text == ',')
		return strcmp(text + 1, "0") == 0 || strcmp(text + 1, "00") == 0 ? value : UNKNOWN;
	return *text ? UNKNOWN : value;
}

static int64_t read_decimal(char *text, int decimals)
{
	char *comma = strchr(text, ',');
	int64_t value;

	if (comma)
		*comma = '.';
	value = number_parse(text, decimals);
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
	case COLUMN_INTEGER:
		*value = read_integer(text);
		break;
	default:
		*value = read_decimal(text, column->type == COLUMN_TICKS ? 4 : 6);
	}
	if (!known(*value))
		return "a plain number, with no sign, exponent, unit or thousands separator";
	return *value > (strcmp(column->unit, "ns") == 0 ? MAX_NANOSECONDS : MAX_VALUE)
		       ? "a smaller number"
		       : NULL;
}

const char *cell_read(struct cell cell, const struct column *column, struct row *row)
{
	if (!cell.length)
		return NULL;
	if (column->type == COLUMN_TEXT) {
		char *text = cell_string(cell);

		text_unescape(text);
		*column_text(column, row) = text;
		return NULL;
	}
	/* Nearly every cell is a few digits, too few to pass the limit. */
	if (column->type == COLUMN_INTEGER && cell.length <= 15) {
		int64_t value = 0;
		uint32_t i = 0;

		for (; i < cell.length && cell.text[i] >= '0' && cell.text[i] <= '9'; i++)
			value = value * 10 + (cell.text[i] - '0');
		if (i == cell.length) {
			*column_number(column, row) = value;
			return NULL;
		}
	}
	return read_value(cell, column, column_number(column, row));
}
