// SPDX-License-Identifier: MIT
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

#define MESSAGE_BYTES 1024
#define ERASE_LINE "\r\033[K"

static bool progress_shown;

void log_progress_end(void)
{
	if (progress_shown)
		fputs(ERASE_LINE, stderr);
	progress_shown = false;
}

__attribute__((format(printf, 3, 0))) static void say(const char *level, int err,
						      const char *format, va_list args)
{
	char raw[MESSAGE_BYTES], safe[TEXT_ESCAPED_BYTES(MESSAGE_BYTES)];

	vsnprintf(raw, sizeof(raw), format, args);
	text_escape(safe, raw, ESCAPE_TERMINAL);
	log_progress_end();
	fprintf(stderr, "gossip-bpf: %s%s%s%s\n", level, safe, err ? ": " : "",
		err ? strerror(err) : "");
}

void log_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("warning: ", 0, format, args);
	va_end(args);
}

int log_error(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("", 0, format, args);
	va_end(args);
	return -err;
}

int log_errno(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("", err, format, args);
	va_end(args);
	return -err;
}

void log_progress(const char *format, ...)
{
	struct winsize size = { 0 };
	char line[MESSAGE_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	/* A line that wraps cannot be erased. */
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	fprintf(stderr, ERASE_LINE "%.*s", size.ws_col ? size.ws_col - 1 : MESSAGE_BYTES, line);
	progress_shown = true;
}
