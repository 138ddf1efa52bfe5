/* SPDX-License-Identifier: MIT */
/* The lines of a file, plain or gzip, in constant memory. */
#pragma once

#include "base/base.h"

#define MAX_LINE_BYTES 65536

struct line {
	char *text; /* without its ending; the caller may change it until the next line */
	size_t length;
	bool unterminated; /* the file ends here */
};

struct lines;

/* "-" is standard input. */
int lines_open(struct lines **lines, const char *path);
void lines_close(struct lines *lines);

/* 1 for a line, 0 at the end. */
int lines_next(struct lines *lines, struct line *line);

/* Reports a fault in the latest line, naming the file and the line. Returns -EINVAL. */
int lines_error(const struct lines *lines, const char *format, ...) PRINTF_LIKE(2);

const char *lines_name(const struct lines *lines);

/* Whether gzip data stopped short of its end. */
bool lines_cut_off(const struct lines *lines);
