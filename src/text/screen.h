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

/* Between these two, messages are held back, since they would vanish with the screen. */
void screen_enter(struct screen *screen);
void screen_leave(struct screen *screen);

void screen_clear(void);

/* The bottom line, in reverse. */
void screen_status(const char *text);

/* At most `height` lines of the text, wrapped, from line *first; which is lowered to fill them. */
void screen_print_part(const char *text, size_t *first, int height);

int screen_lines(void);

/* INT_MAX unless standard output is a terminal of known size. */
int screen_columns(void);
