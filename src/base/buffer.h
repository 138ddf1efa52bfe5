/* SPDX-License-Identifier: MIT */
/* A growable byte buffer. All zeroes is an empty buffer. */
#pragma once

#include "base/base.h"

struct buffer {
	char *data;
	size_t length;
	size_t capacity;
};

/* Returns the end, with room for `bytes` and a NUL. The caller adds what it uses to `length`. */
char *buffer_reserve(struct buffer *buffer, size_t bytes);
void buffer_append(struct buffer *buffer, const void *data, size_t bytes);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* The contents with a NUL after them, valid until the next change. */
char *buffer_string(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Empties the buffer and returns its pages to the kernel. The capacity stays. */
void buffer_release_pages(struct buffer *buffer);

/* All three replace the contents, and leave a NUL after them. */
int buffer_read_fd(struct buffer *buffer, int fd);
int buffer_reread_fd(struct buffer *buffer, int fd); /* from the file's start */
int buffer_read_file(struct buffer *buffer, const char *path_format, ...) PRINTF_LIKE(2);
