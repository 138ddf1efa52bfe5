// SPDX-License-Identifier: MIT
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/text.h"

#define MESSAGE_BYTES 1024
#define ERASE_LINE "\r\033[K"

static bool progress_shown;

/* Messages queued since log_begin_queue(). Static, so that out_of_memory() can still log. */
static struct {
	bool in_use;
	bool held;
	size_t length;
	size_t dropped;
	char text[65536];
} queue;

void log_try_flush(void)
{
	while (queue.length && !queue.held) {
		ssize_t wrote = blocking_try_write(STDERR_FILENO, queue.text, queue.length);

		if (!wrote)
			return;
		queue.length = wrote < 0 ? 0 : queue.length - (size_t)wrote;
		memmove(queue.text, queue.text + MAX(wrote, 0), queue.length);
	}
}

void log_text(const char *text)
{
	size_t length = strlen(text);

	if (!queue.in_use) {
		fputs(text, stderr);
	} else if (queue.length + length > sizeof(queue.text)) {
		queue.dropped++;
	} else {
		memcpy(queue.text + queue.length, text, length);
		queue.length += length;
	}
	log_try_flush();
}

void log_hold(bool hold)
{
	queue.held = hold;
}

void log_begin_queue(void)
{
	queue.in_use = true;
}

void log_end_queue(void)
{
	if (!blocking_write(STDERR_FILENO, queue.text, queue.length) && queue.dropped) {
		queue.length = 0;
		log_warning("%zu messages were dropped while nobody read them", queue.dropped);
		blocking_write(STDERR_FILENO, queue.text, queue.length);
	}
	queue.length = queue.dropped = 0;
	queue.in_use = false;
}

void log_progress_end(void)
{
	if (progress_shown)
		log_text(ERASE_LINE);
	progress_shown = false;
}

__attribute__((format(printf, 3, 0))) static void log_line(const char *level, int err,
							   const char *format, va_list args)
{
	char raw[MESSAGE_BYTES], safe[TEXT_ESCAPED_BYTES(MESSAGE_BYTES)];
	char line[sizeof(safe) + MESSAGE_BYTES];

	vsnprintf(raw, sizeof(raw), format, args);
	text_escape(safe, raw, ESCAPE_TERMINAL);
	snprintf(line, sizeof(line), "gossip-bpf: %s%s%s%s\n", level, safe, err ? ": " : "",
		 err ? strerror(err) : "");
	log_progress_end();
	log_text(line);
}

void log_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line("warning: ", 0, format, args);
	va_end(args);
}

int log_error(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line("", 0, format, args);
	va_end(args);
	return -err;
}

int log_errno(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line("", err, format, args);
	va_end(args);
	return -err;
}

void log_progress(const char *text)
{
	struct winsize size = { 0 };
	char line[MESSAGE_BYTES];

	/* On a stopped terminal, lines that would only erase each other must not pile up. */
	log_try_flush();
	if (queue.length)
		return;
	/* A line that wraps cannot be erased. */
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	snprintf(line, sizeof(line), ERASE_LINE "%.*s",
		 size.ws_col ? size.ws_col - 1 : MESSAGE_BYTES / 2, text);
	log_text(line);
	progress_shown = true;
}
