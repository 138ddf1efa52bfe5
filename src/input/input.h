/* SPDX-License-Identifier: MIT */
/*
 * The bytes of a file, plain or gzip. A recording has one gzip member for each sample, so damage to
 * one need not cost the others: it reads as a zero byte, and reading goes on at the next member.
 */
#pragma once

#include <sys/types.h>

#include "base/base.h"

#define GZIP_WINDOW_BITS (15 + 16) /* zlib's way to ask for a gzip wrapper */
#define GZIP_MAGIC "\x1f\x8b\x08"

/* How a member of ours begins: no name and no date. Eight bytes do not occur by chance. */
#define GZIP_MEMBER_START GZIP_MAGIC "\0\0\0\0\0"
#define GZIP_MEMBER_START_BYTES (sizeof(GZIP_MEMBER_START) - 1)

struct input;

/* "-" is standard input. */
int input_open(struct input **input, const char *path);
void input_close(struct input *input);

/* Gives fewer than `bytes` only at the end of the file. */
ssize_t input_read(struct input *input, char *out, size_t bytes);

const char *input_name(const struct input *input);

/* Whether gzip data stopped short of its end, or was followed by anything but zeroes. */
bool input_cut_off(const struct input *input);

/* The read position, in bytes of the file as it is stored. */
struct input_position {
	off_t offset;
	off_t size; /* 0 for a pipe */
	bool gzip;
	bool regular_file; /* the path can be opened again, and will give the same bytes */
	bool can_seek;	   /* not in a file that gzip(1) has made one large member of */
};

struct input_position input_position(const struct input *input);

/* Continues at `offset`, or in gzip at the next member after it. False if no member is near. */
bool input_seek(struct input *input, off_t offset);
