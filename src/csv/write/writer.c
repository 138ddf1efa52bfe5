// SPDX-License-Identifier: MIT
#include "csv/write/writer.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "model/columns.h"
#include "model/measured.h"

/* The most bytes that a row takes without its text cells. */
#define NUMBERS_BYTES (column_count * NUMBER_BYTES + MEASURED_BYTES)

void csv_write_header(struct buffer *out, size_t count)
{
	buffer_puts(out, "# ");
	for (size_t i = 0; i < count; i++) {
		buffer_puts(out, columns[i].name);
		buffer_puts(out, i + 1 < count ? "," : "\n");
	}
}

/* Quotes the `length` bytes at `cell` in place, and returns the end. */
static char *quote(char *cell, size_t length)
{
	char *end = cell + length + 2, *to;

	for (size_t i = 0; i < length; i++)
		end += cell[i] == '"';
	to = end;
	*--to = '"';
	while (length--) {
		*--to = cell[length];
		if (*to == '"')
			*--to = '"';
	}
	*cell = '"';
	return end;
}

static char *write_text(struct buffer *out, const char *text)
{
	/* A doubled quote is shorter than an escape. */
	char *cell = buffer_reserve(out, TEXT_ESCAPED_BYTES(strlen(text)) + NUMBERS_BYTES);
	size_t length = text_escape(cell, text, ESCAPE_CELL);

	return strpbrk(cell, ",\"") ? quote(cell, length) : cell + length;
}

static char *write_number(char *cell, const struct column *column, const struct row *row)
{
	int64_t value = *column_number(column, row);

	if (!known(value))
		return cell;
	switch (column->type) {
	case COLUMN_TICKS:
		if (row->kind == ROW_EXIT)
			return number_write(cell, value, 4);
		return number_write(cell, value / US_PER_TICK, 0);
	case COLUMN_SECONDS:
		return number_write(cell, value, value ? 6 : 0);
	case COLUMN_SIGNAL:
		return stpcpy(cell, signal_name(value));
	case COLUMN_CHOICE:
		return stpcpy(cell, column->choices[value]);
	case COLUMN_MEASURED:
		return measured_write(cell, (uint64_t)value);
	default:
		return number_write(cell, value, 0);
	}
}

/* The caller has made room for the row's numbers. */
static inline void write_cell(struct buffer *out, const struct column *column,
			      const struct row *row, char after)
{
	char *end = out->data + out->length;

	if (column->type != COLUMN_TEXT)
		end = write_number(end, column, row);
	else if (*column_text(column, row))
		end = write_text(out, *column_text(column, row));
	*end++ = after;
	out->length = (size_t)(end - out->data);
}

void csv_write_row(struct buffer *out, const struct row *row, size_t count)
{
	buffer_reserve(out, NUMBERS_BYTES);
	for (size_t i = 0; i < count; i++)
		write_cell(out, &columns[i], row, i + 1 < count ? ',' : '\n');
}

void csv_write_cell(struct buffer *out, const struct column *column, const struct row *row,
		    char after)
{
	buffer_reserve(out, NUMBERS_BYTES);
	write_cell(out, column, row, after);
}

void csv_write_text(struct buffer *out, const char *text)
{
	if (text) {
		const char *end = write_text(out, text);

		out->length = (size_t)(end - out->data);
	}
	buffer_puts(out, ",");
}
