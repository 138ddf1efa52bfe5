// SPDX-License-Identifier: MIT
#include "input/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "input/read_ahead.h"

#define BUFFER_BYTES (3 * MAX_LINE_BYTES)

struct lines {
	struct read_ahead ahead;
	int64_t number;
	off_t seek_offset; /* the offset of the latest seek, or 0 */
	bool quiet;
	char ending;
	bool at_end;
	size_t start;
	size_t end; /* data[end] is a NUL */
	char data[BUFFER_BYTES + 1];
};

int lines_error(const struct lines *lines, const char *format, ...)
{
	char message[512];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	if (lines->quiet)
		return -EINVAL;
	if (lines->seek_offset)
		return log_error(EINVAL, "%s: line %" PRId64 " after byte %jd: %s",
				 input_name(lines->ahead.input), lines->number,
				 (intmax_t)lines->seek_offset, message);
	return log_error(EINVAL, "%s: line %" PRId64 ": %s", input_name(lines->ahead.input),
			 lines->number, message);
}

static int refill(struct lines *lines)
{
	ssize_t got;

	lines->end -= lines->start;
	memmove(lines->data, lines->data + lines->start, lines->end);
	lines->start = 0;
	got = read_ahead_read(&lines->ahead, lines->data + lines->end, BUFFER_BYTES - lines->end);
	if (got < 0)
		return (int)got;
	lines->at_end = !got;
	lines->end += (size_t)got;
	lines->data[lines->end] = '\0';
	return 0;
}

static int detect_encoding(struct lines *lines)
{
	const char *name = input_name(lines->ahead.input), *data = lines->data;
	int err = refill(lines);

	if (err)
		return err;
	if (text_starts_with(data, "\xff\xfe") || text_starts_with(data, "\xfe\xff") ||
	    (lines->end > 3 && !data[0] != !data[1] && !data[2] != !data[3]))
		return log_error(EINVAL, "%s is UTF-16; save it as UTF-8", name);
	if (text_starts_with(data, "PK\3\4"))
		return log_error(EINVAL, "%s is a workbook or a zip file; save it as CSV", name);
	if (text_starts_with(data, "\xef\xbb\xbf"))
		lines->start = 3;
	lines->ending = '\n';
	if (!memchr(data, '\n', lines->end) && memchr(data, '\r', lines->end))
		lines->ending = '\r';
	return 0;
}

int lines_open(struct lines **result, const char *path)
{
	struct lines *lines = xcalloc(1, sizeof(*lines));
	int err = input_open(&lines->ahead.input, path);

	if (!err)
		err = detect_encoding(lines);
	if (err)
		lines_close(lines);
	else
		*result = lines;
	return err;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	read_ahead_drop(&lines->ahead);
	input_close(lines->ahead.input);
	free(lines);
}

int lines_next(struct lines *lines, struct line *line)
{
	*line = (struct line){ 0 };
	for (;;) {
		int err;

		for (; lines->start < lines->end && !lines->data[lines->start]; lines->start++)
			line->after_hole = true;
		line->text = lines->data + lines->start;
		line->length = (size_t)(strchrnul(line->text, lines->ending) - line->text);
		if (lines->start + line->length < lines->end || lines->at_end ||
		    line->length > MAX_LINE_BYTES)
			break;
		err = refill(lines);
		if (err)
			return err;
	}
	line->unterminated = !line->text[line->length];
	if (line->unterminated && !line->length)
		return 0;
	lines->start += line->length + !line->unterminated;
	lines->number++;
	if (line->length > MAX_LINE_BYTES)
		return lines_error(lines, "longer than the limit of %d bytes", MAX_LINE_BYTES);
	while (line->length && line->text[line->length - 1] == '\r')
		line->length--;
	line->text[line->length] = '\0';
	return 1;
}

bool lines_seek(struct lines *lines, off_t offset)
{
	struct line partial;

	read_ahead_drop(&lines->ahead);
	lines->seek_offset = offset;
	lines->quiet = true;
	lines->number = 0;
	lines->start = lines->end = 0;
	lines->data[0] = '\0';
	lines->at_end = false;
	return input_seek(lines->ahead.input, offset) && lines_next(lines, &partial) > 0;
}

void lines_enable_errors(struct lines *lines)
{
	lines->quiet = false;
}

const char *lines_peek(const struct lines *lines)
{
	return lines->data + lines->start;
}

const struct input *lines_input(const struct lines *lines)
{
	return lines->ahead.input;
}

struct input_position lines_position(const struct lines *lines)
{
	return read_ahead_position(&lines->ahead);
}
