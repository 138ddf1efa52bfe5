// SPDX-License-Identifier: MIT
#include "view/screen.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_LINES 24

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
	fflush(stdout);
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
