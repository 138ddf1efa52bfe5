// SPDX-License-Identifier: MIT
#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define READ_BYTES 4096

char *buffer_reserve(struct buffer *buffer, size_t bytes)
{
	size_t needed = buffer->length + bytes + 1;

	if (!buffer->data || needed > buffer->capacity) {
		buffer->capacity = MAX(needed, buffer->capacity * 2);
		buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
	}
	return buffer->data + buffer->length;
}

void buffer_append(struct buffer *buffer, const void *data, size_t bytes)
{
	memcpy(buffer_reserve(buffer, bytes), data, bytes);
	buffer->length += bytes;
}

void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	va_end(args);
	buffer_puts(buffer, text);
	free(text);
}

char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 0) = '\0';
	return buffer->data;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

void buffer_release_pages(struct buffer *buffer)
{
	size_t page = (size_t)getpagesize(), before = -(uintptr_t)buffer->data % page;

	if (buffer->length > before + page)
		madvise(buffer->data + before, (buffer->length - before) / page * page,
			MADV_DONTNEED);
	buffer->length = 0;
}

int buffer_read_fd(struct buffer *buffer, int fd)
{
	buffer->length = 0;
	for (;;) {
		char *end = buffer_reserve(buffer, READ_BYTES);
		ssize_t got = read(fd, end, buffer->capacity - buffer->length - 1);

		/* EAGAIN is retried: a BPF iterator gives it on long walks. */
		if (got > 0) {
			buffer->length += (size_t)got;
		} else if (got == 0 || errno != EAGAIN) {
			*end = '\0';
			return got ? -errno : 0;
		}
	}
}

int buffer_reread_fd(struct buffer *buffer, int fd)
{
	lseek(fd, 0, SEEK_SET);
	return buffer_read_fd(buffer, fd);
}

int buffer_read_file(struct buffer *buffer, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list args;
	int fd, err;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	err = buffer_read_fd(buffer, fd);
	close(fd);
	return err;
}
