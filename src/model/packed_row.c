// SPDX-License-Identifier: MIT
/* Each cell that has a value is its column's index, and then a text or a number in 7-bit pieces. */
#include "model/packed_row.h"

#include <string.h>

#include "model/columns.h"

#define MORE_FOLLOWS 0x80
#define MAX_NUMBER_BYTES 10

/* Tags that stand in place of a column's index */
#define SPARED 252
#define COPIED_SIGNAL 253
#define SERVICE 254
#define END_OF_ROW 255

_Static_assert(offsetof(struct row, derived) / sizeof(int64_t) < SPARED,
	       "a column's index fits in a byte");

static void put_byte(struct buffer *out, size_t byte)
{
	*buffer_reserve(out, 1) = (char)byte;
	out->length++;
}

static void put_text(struct buffer *out, size_t index, const char *text)
{
	if (!text)
		return;
	put_byte(out, index);
	buffer_append(out, text, strlen(text) + 1);
}

static void put_number(struct buffer *out, size_t index, uint64_t number)
{
	char *at = buffer_reserve(out, 1 + MAX_NUMBER_BYTES);

	for (*at++ = (char)index; number >= MORE_FOLLOWS; number >>= 7)
		*at++ = (char)(number | MORE_FOLLOWS);
	*at++ = (char)number;
	out->length = (size_t)(at - out->data);
}

void row_pack(struct buffer *out, const struct row *row)
{
	for (size_t i = 0; i < column_count; i++)
		if (columns[i].type == COLUMN_TEXT)
			put_text(out, i, *column_text(&columns[i], row));
		else if (known(*column_number(&columns[i], row)))
			put_number(out, i, (uint64_t)*column_number(&columns[i], row));
	if (row->derived.spared)
		put_byte(out, SPARED);
	if (row->derived.copied_signal)
		put_byte(out, COPIED_SIGNAL);
	put_text(out, SERVICE, row->derived.service);
	put_byte(out, END_OF_ROW);
}

static const char *take_text(const char **text, const char *at)
{
	*text = at;
	return strchr(at, '\0') + 1;
}

static const char *take_number(int64_t *value, const char *at)
{
	uint64_t number = 0;
	uint8_t byte = MORE_FOLLOWS;

	for (int shift = 0; byte & MORE_FOLLOWS; shift += 7) {
		byte = (uint8_t)*at++;
		number |= (uint64_t)(byte & ~MORE_FOLLOWS) << shift;
	}
	*value = (int64_t)number;
	return at;
}

const char *row_unpack(struct row *row, const char *at)
{
	row_clear(row);
	for (uint8_t index; (index = (uint8_t)*at++) != END_OF_ROW;)
		if (index == SPARED)
			row->derived.spared = true;
		else if (index == COPIED_SIGNAL)
			row->derived.copied_signal = true;
		else if (index == SERVICE)
			at = take_text(&row->derived.service, at);
		else if (columns[index].type == COLUMN_TEXT)
			at = take_text(column_text(&columns[index], row), at);
		else
			at = take_number(column_number(&columns[index], row), at);
	return at;
}
