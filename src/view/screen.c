// SPDX-License-Identifier: MIT
#include "view/screen.h"

#include <limits.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/blocking.h"

#define DEFAULT_LINES 24

static char printed[4 << 20]; /* only the part that is used takes memory */

void screen_buffer_output(void)
{
	setvbuf(stdout, printed, _IOFBF, sizeof(printed));
}

/* Not fflush(), which a stopped terminal would keep from every signal. */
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
}

void screen_clear(void)
{
	fputs("\033[H\033[J", stdout);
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
