/* SPDX-License-Identifier: MIT */
/* The keys that a terminal sends as escape sequences. Any other key is its byte. */
#pragma once

#define KEY_CONTROL(letter) ((letter)&0x1f)

enum key {
	KEY_ESCAPE = 0x1b,
	KEY_DELETE = 0x7f,
	KEY_UP = 0x100,
	KEY_DOWN,
	KEY_RIGHT,
	KEY_LEFT,
	KEY_HOME,
	KEY_END,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
	KEY_OTHER,
};

/* Takes one key from a text that is not empty. */
int key_take(const char **text);
