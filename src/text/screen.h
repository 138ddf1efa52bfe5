/* SPDX-License-Identifier: MIT */
/* Taking over the terminal on standard output, and giving it back as it was. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <termios.h>

struct screen {
	bool active;
	bool keys; /* standard input is a terminal too, and gives each key at once */
	struct termios saved;
};

/* From here on, what is printed waits for screen_flush(): in pieces, a screen would flicker. */
void screen_buffer_output(void);

/* Returns as blocking_write() does. */
int screen_flush(void);

/* Log messages are held until screen_leave(), since they would vanish with the screen. */
void screen_enter(struct screen *screen);
void screen_leave(struct screen *screen);

void screen_clear(void);

/* Prints the bottom line, in reverse video. */
void screen_status(const char *text);

/* Prints up to `height` wrapped lines from line *first. Lowers *first if too few would remain. */
void screen_print_part(const char *text, size_t *first, int height);

int screen_lines(void);

/* INT_MAX unless standard output is a terminal of known size. */
int screen_columns(void);
