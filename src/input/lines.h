/* SPDX-License-Identifier: MIT */
/*
 * The lines of a file, plain or gzip, in constant memory. A power cut can leave a block of zero
 * bytes anywhere. Such a "hole" ends the line before it, and is skipped.
 */
#pragma once

#include "input/input.h"

#define MAX_LINE_BYTES 65536

struct line {
	char *text; /* without its ending; the caller may change it until the next line */
	size_t length;
	bool unterminated; /* a hole follows, or the end of the file, so its end may be missing */
	bool after_hole;   /* a hole precedes it, so its start may be missing */
};

struct lines;

/* "-" is standard input. */
int lines_open(struct lines **lines, const char *path);
void lines_close(struct lines *lines);

/* 1 for a line. 0 at the end, with `after_hole` set if the file ends in a hole. */
int lines_next(struct lines *lines, struct line *line);

/* Some of the text that is still to come, as far as it has been read ahead. */
const char *lines_peek(const struct lines *lines);

/* Logs an error in the latest line, naming the file and the line. Returns -EINVAL. */
int lines_error(const struct lines *lines, const char *format, ...) PRINTF_LIKE(2);

/*
 * Continues with the first whole line after `offset`, and counts lines from there. lines_error()
 * logs nothing until lines_enable_errors(), since a seek may be only a probe.
 */
bool lines_seek(struct lines *lines, off_t offset);
void lines_enable_errors(struct lines *lines);

const struct input *lines_input(const struct lines *lines);

struct input_position lines_position(const struct lines *lines);
