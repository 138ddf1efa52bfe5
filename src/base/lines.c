// SPDX-License-Identifier: MIT
#include "base/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/log.h"

#define BUFFER_BYTES (3 * MAX_LINE_BYTES)

struct lines {
	gzFile file;
	const char *name;
	int64_t number;
	char ending;
	bool at_end;
	bool cut_off;
	size_t start;
	size_t end;
	char data[BUFFER_BYTES + 1];
};

int lines_error(const struct lines *lines, const char *format, ...)
{
	char message[512];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return log_error(EINVAL, "%s: line %" PRId64 ": %s", lines->name, lines->number, message);
}

static int refill(struct lines *lines)
{
	int got, status;

	lines->end -= lines->start;
	memmove(lines->data, lines->data + lines->start, lines->end);
	lines->start = 0;
	got = gzread(lines->file, lines->data + lines->end,
		     (unsigned int)(BUFFER_BYTES - lines->end));
	gzerror(lines->file, &status);
	if (status == Z_ERRNO)
		return log_errno(errno, "cannot read %s", lines->name);
	if (got < 0)
		return log_error(EINVAL, "%s: the gzip data is damaged after line %" PRId64,
				 lines->name, lines->number);
	lines->cut_off |= status == Z_BUF_ERROR;
	lines->at_end = !got;
	lines->end += (size_t)got;
	return 0;
}

static bool starts_with(const struct lines *lines, const char *magic)
{
	return lines->end >= strlen(magic) && memcmp(lines->data, magic, strlen(magic)) == 0;
}

static int look_at_start(struct lines *lines)
{
	int err = refill(lines);

	if (err)
		return err;
	if (starts_with(lines, "\xff\xfe") || starts_with(lines, "\xfe\xff") ||
	    (lines->end > 1 && !lines->data[0] != !lines->data[1]))
		return log_error(EINVAL, "%s is UTF-16; save it as UTF-8", lines->name);
	if (starts_with(lines, "PK\3\4"))
		return log_error(EINVAL, "%s is a workbook or a zip file; save it as CSV",
				 lines->name);
	if (starts_with(lines, "\xef\xbb\xbf"))
		lines->start = 3;
	lines->ending = memchr(lines->data, '\n', lines->end) ? '\n' : '\r';
	return 0;
}

int lines_open(struct lines **result, const char *path)
{
	struct lines *lines = xcalloc(1, sizeof(*lines));
	bool standard = strcmp(path, "-") == 0;
	int err;

	lines->name = standard ? "standard input" : path;
	lines->file = standard ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
	err = lines->file ? look_at_start(lines) : log_errno(errno, "cannot open %s", path);
	if (err)
		lines_close(lines);
	else
		*result = lines;
	return err;
}

void lines_close(struct lines *lines)
{
	if (lines && lines->file)
		gzclose(lines->file);
	free(lines);
}

/* A power cut can leave any number of zeroes after the last line. */
static void drop_trailing_zeroes(struct lines *lines, size_t keep)
{
	while (lines->end > lines->start + keep && !lines->data[lines->end - 1])
		lines->end--;
}

int lines_next(struct lines *lines, struct line *line)
{
	char *text, *end;

	for (;;) {
		int err;

		text = lines->data + lines->start;
		end = memchr(text, lines->ending, lines->end - lines->start);
		if (end)
			break;
		drop_trailing_zeroes(lines, lines->at_end ? 0 : MAX_LINE_BYTES);
		if (lines->at_end || lines->end - lines->start > MAX_LINE_BYTES)
			break;
		err = refill(lines);
		if (err)
			return err;
	}
	*line = (struct line){
		.text = text,
		.length = (size_t)((end ? end : lines->data + lines->end) - text),
		.unterminated = !end,
	};
	if (!end && !line->length)
		return 0;
	lines->start += line->length + (end != NULL);
	lines->number++;
	if (line->length > MAX_LINE_BYTES)
		return lines_error(lines, "longer than the limit of %d bytes", MAX_LINE_BYTES);
	while (line->length && text[line->length - 1] == '\r')
		line->length--;
	text[line->length] = '\0';
	return 1;
}

const char *lines_name(const struct lines *lines)
{
	return lines->name;
}

bool lines_cut_off(const struct lines *lines)
{
	return lines->cut_off;
}
