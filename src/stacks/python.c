// SPDX-License-Identifier: MIT
#include "stacks/python.h"

#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "model/stack.h"

#define UTF8_BYTES (2 * PYTHON_TEXT_BYTES + sizeof(FRAME_CUT))
#define NO_LINE_CHANGE (-128) /* in 3.10: these instructions have no line */

/* The kinds of entry in the table since 3.11. Those before the first here stay on their line. */
enum {
	ENTRY_SAME_LINE = 10, /* and the next two for one and two lines further */
	ENTRY_NO_COLUMNS = 13,
	ENTRY_LONG = 14,
	ENTRY_NO_LINE = 15,
};

/* Pairs of bytes: how far the bytecode advances, and then how far the line. */
static int64_t line_in_3_9(const struct python_frame *frame, const unsigned char *table)
{
	int64_t line = frame->first_line, offset = 0;

	for (size_t at = 0; at + 1 < frame->table_bytes; at += 2) {
		offset += table[at];
		if (offset > frame->offset)
			return line;
		line += (signed char)table[at + 1];
	}
	return frame->table_bytes < PYTHON_TABLE_BYTES ? line : 0;
}

/* Pairs of bytes: the length of some bytecode, and how far its line is from the one before. */
static int64_t line_in_3_10(const struct python_frame *frame, const unsigned char *table)
{
	int64_t line = frame->first_line, end = 0;

	for (size_t at = 0; at + 1 < frame->table_bytes; at += 2) {
		int64_t change = (table[at + 1] ^ 0x80) - 0x80;

		line += change == NO_LINE_CHANGE ? 0 : change;
		end += table[at];
		if (end > frame->offset)
			return change == NO_LINE_CHANGE ? 0 : line;
	}
	return 0;
}

/* Six bits in each byte, lowest first, with 0x40 for "more". The lowest bit is the sign. */
static int64_t read_signed(const unsigned char *at, const unsigned char *end)
{
	int64_t value = 0;

	for (int shift = 0; at < end && shift < 32; shift += 6) {
		value |= (int64_t)(*at & 0x3f) << shift;
		if (!(*at++ & 0x40))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has its top bit set. It holds the kind, and the length in words. */
static int64_t line_since_3_11(const struct python_frame *frame, const unsigned char *table)
{
	const unsigned char *table_end = table + frame->table_bytes;
	int64_t line = frame->first_line, end = 0;

	for (const unsigned char *at = table; at < table_end; at++) {
		int kind = *at >> 3 & 15;

		if (!(*at & 0x80))
			continue;
		if (kind == ENTRY_NO_COLUMNS || kind == ENTRY_LONG)
			line += read_signed(at + 1, table_end);
		else if (kind > ENTRY_SAME_LINE && kind < ENTRY_NO_COLUMNS)
			line += kind - ENTRY_SAME_LINE;
		end += (int64_t)2 * ((*at & 7) + 1);
		if (end > frame->offset)
			return kind == ENTRY_NO_LINE ? 0 : line;
	}
	return 0;
}

int64_t python_line(int minor, const struct python_frame *frame, const unsigned char *table)
{
	if (frame->offset < 0)
		return frame->first_line;
	if (minor == 9)
		return line_in_3_9(frame, table);
	return minor == 10 ? line_in_3_10(frame, table) : line_since_3_11(frame, table);
}

static char *put_utf8(char *out, uint32_t code)
{
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char)(more ? 0xff80 >> more | (int)(code >> 6 * more & 0x1f) : (int)code);
	while (more--)
		*out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return out;
}

static char *write_utf8(char out[UTF8_BYTES], const struct python_text *text)
{
	size_t width = text->char_bytes == 2 || text->char_bytes == 4 ? text->char_bytes : 1;

	for (size_t at = 0; at + width <= MIN(text->bytes, PYTHON_TEXT_BYTES); at += width) {
		uint32_t code = 0;

		memcpy(&code, text->data + at, width);
		out = put_utf8(out, code);
	}
	*out = '\0';
	return out;
}

/* A later version can look like a known one, as far as the BPF program compares. */
static bool names_another_version(const struct stack_record *stack)
{
	for (size_t i = 0; i < stack->mapping_count; i++) {
		const char *name = raw_stack_mappings(stack)[i].path;

		name += text_starts_with(name, "lib") ? strlen("lib") : 0;
		if (!text_starts_with(name, "python3."))
			continue;
		name += strlen("python3.");
		if (number_scan(&name) > stack->python_minor)
			return true;
	}
	return false;
}

char *python_frames(const struct stack_record *stack)
{
	const unsigned char *at = (const unsigned char *)stack + raw_stack_bytes(stack);
	const unsigned char *end = at + stack->python_bytes;
	char functions[MAX_FRAMES][UTF8_BYTES], files[MAX_FRAMES][UTF8_BYTES];
	struct frame frames[MAX_FRAMES];
	struct buffer cell = { 0 };
	size_t count = 0;

	if (!stack->python_bytes || names_another_version(stack))
		return NULL;
	while (at < end && count < MAX_FRAMES) {
		const struct python_frame *frame = (const void *)at;

		stpcpy(write_utf8(functions[count], &frame->function),
		       frame->function.is_cut ? FRAME_CUT : "");
		write_utf8(files[count], &frame->file);
		at += sizeof(*frame);
		frames[count] =
			(struct frame){ .kind = FRAME_PYTHON,
					.function = functions[count],
					.source = basename(files[count]),
					.line = python_line(stack->python_minor, frame, at) };
		at += roundup(frame->table_bytes, sizeof(__u64));
		/* Since 3.13 the interpreter puts a frame of its own below some calls of __init__.
		 */
		count += strcmp(files[count], "__init__") != 0;
	}
	stack_write(&cell, frames, count, !stack->python_is_whole);
	return buffer_string(&cell);
}
