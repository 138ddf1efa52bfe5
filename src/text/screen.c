// SPDX-License-Identifier: MIT
#include "text/screen.h"

#include <limits.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/log.h"
#include "base/text.h"

#define DEFAULT_LINES 24

static char printed[4 << 20]; /* only the part that is used takes memory */

void screen_buffer_output(void)
{
	setvbuf(stdout, printed, _IOFBF, sizeof(printed));
}

/* Not fflush(): on a stopped terminal it would block, and no signal could interrupt it. */
int screen_flush(void)
{
	int err = blocking_write(STDOUT_FILENO, printed, __fpending(stdout));

	__fpurge(stdout);
	return err;
}

void screen_enter(struct screen *screen)
{
	/* From the background, changing the terminal's modes would stop this process. */
	screen->keys =
		tcgetpgrp(STDIN_FILENO) == getpgrp() && !tcgetattr(STDIN_FILENO, &screen->saved);
	if (screen->keys) {
		struct termios modes = screen->saved;

		modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
		modes.c_cc[VMIN] = 1;
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	}
	/* The alternate screen, with no cursor and no wrapping. */
	fputs("\033[?1049h\033[?25l\033[?7l", stdout);
	screen->active = true;
	log_hold(isatty(STDERR_FILENO));
}

void screen_leave(struct screen *screen)
{
	if (!screen->active)
		return;
	fputs("\033[?7h\033[?25h\033[?1049l", stdout);
	screen_flush();
	if (screen->keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &screen->saved);
	screen->active = screen->keys = false;
	log_hold(false);
}

void screen_clear(void)
{
	fputs("\033[H\033[J", stdout);
}

void screen_status(const char *text)
{
	printf("\033[%d;1H\033[K\033[7m%s\033[0m", screen_lines(), text);
}

/* As much of the text's first line as fits in `room` columns. Sets *rest to what follows. */
static int take_line(const char *text, int room, const char **rest)
{
	const char *at = text;

	while (*at && *at != '\n') {
		char character[5] = "";
		size_t bytes = MAX(text_char_bytes(at), 1);

		room -= text_width(memcpy(character, at, bytes));
		if (room < 0 && at > text)
			break;
		at += bytes;
	}
	*rest = at + (*at == '\n');
	return (int)(at - text);
}

void screen_print_part(const char *text, size_t *first, int height)
{
	size_t lines = 0, room = (size_t)MAX(height, 1);
	int width = screen_columns();

	for (const char *rest = text; *rest; lines++)
		take_line(rest, width, &rest);
	*first = MIN(*first, lines - MIN(lines, room));
	for (size_t line = 0; *text && line < *first + room; line++) {
		const char *start = text;
		int length = take_line(text, width, &text);

		if (line >= *first)
			printf("%.*s\n", length, start);
	}
}

int screen_lines(void)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return size.ws_row ? size.ws_row : DEFAULT_LINES;
}

int screen_columns(void)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return size.ws_col ? size.ws_col : INT_MAX;
}
