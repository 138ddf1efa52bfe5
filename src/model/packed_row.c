// SPDX-License-Identifier: MIT
/* Each cell that has a value is its column's index, and then a text, or a number's length and
 * its low bytes. A number is read as a whole word, so a row ends in a word's worth of padding. */
#include "model/packed_row.h"

#include <endian.h>
#include <string.h>

#include "model/columns.h"

#define CELLS (offsetof(struct row, derived) / sizeof(int64_t))

/* The most that a row takes without its texts */
#define NUMBERS_BYTES ((CELLS + 2) * (2 + sizeof(uint64_t)))

/* Tags that stand in place of a column's index */
#define SPARED 252
#define COPIED_SIGNAL 253
#define SERVICE 254
#define END_OF_ROW 255

_Static_assert(CELLS < SPARED, "a column's index fits in a byte");

/* Each takes the end of what has been written to `out`, and returns the new end. */
static char *put_text(struct buffer *out, char *at, size_t index, const char *text)
{
	size_t bytes = strlen(text) + 1;

	out->length = (size_t)(at - out->data);
	at = buffer_reserve(out, bytes + NUMBERS_BYTES);
	*at++ = (char)index;
	return mempcpy(at, text, bytes);
}

static inline char *put_number(char *at, size_t index, uint64_t number)
{
	const uint64_t word = htole64(number);
	int bytes = (71 - __builtin_clzll(number | 1)) / 8;

	at[0] = (char)index;
	at[1] = (char)bytes;
	memcpy(at + 2, &word, sizeof(word));
	return at + 2 + bytes;
}

static inline char *put_cell(struct buffer *out, char *at, size_t index, enum column_type type,
			     const void *cell)
{
	if (type == COLUMN_TEXT)
		return *(const char *const *)cell
			       ? put_text(out, at, index, *(const char *const *)cell)
			       : at;
	return known(*(const int64_t *)cell) ? put_number(at, index, *(const uint64_t *)cell) : at;
}

void row_pack(struct buffer *out, const struct row *row)
{
	char *at = buffer_reserve(out, NUMBERS_BYTES);
	size_t index = 0;

#define COLUMN(type, unit, name, member, choices, help) \
	at = put_cell(out, at, index++, COLUMN_##type, &row->member);
#define ROLLUP(name, member, help) COLUMN(INTEGER, "kB", name, memory.member, NULL, help)
#include "model/columns.def"
	at = put_cell(out, at, SERVICE, COLUMN_TEXT, &row->derived.service);
	if (row->derived.spared)
		*at++ = (char)SPARED;
	if (row->derived.copied_signal)
		*at++ = (char)COPIED_SIGNAL;
	memset(at, END_OF_ROW, sizeof(uint64_t));
	out->length = (size_t)(at - out->data) + sizeof(uint64_t);
}

static const char *take_text(const char **text, const char *at)
{
	*text = at;
	return strchr(at, '\0') + 1;
}

static const char *take_number(int64_t *value, const char *at)
{
	int bytes = (uint8_t)*at++;
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	*value = (int64_t)(le64toh(word) & UINT64_MAX >> (64 - 8 * bytes));
	return at + bytes;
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
	return at + sizeof(uint64_t) - 1;
}
