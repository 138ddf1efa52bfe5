// SPDX-License-Identifier: MIT
#include "commands/top/keys.h"

#include <string.h>

#include "base/base.h"

/* After "ESC [" or "ESC O". Terminals differ on Home and End. */
static const struct {
	const char *sequence;
	enum key key;
} sequences[] = {
	{ "A", KEY_UP },   { "B", KEY_DOWN },  { "C", KEY_RIGHT },    { "D", KEY_LEFT },
	{ "H", KEY_HOME }, { "1~", KEY_HOME }, { "7~", KEY_HOME },    { "F", KEY_END },
	{ "4~", KEY_END }, { "8~", KEY_END },  { "5~", KEY_PAGE_UP }, { "6~", KEY_PAGE_DOWN },
};

int key_take(const char **text)
{
	const char *at = *text;
	size_t length;

	if (at[0] != KEY_ESCAPE || (at[1] != '[' && at[1] != 'O') || !at[2])
		return (unsigned char)*(*text)++;
	at += 2;
	length = strspn(at, "0123456789;");
	length += at[length] != '\0';
	*text = at + length;
	for (size_t i = 0; i < ARRAY_SIZE(sequences); i++)
		if (strncmp(sequences[i].sequence, at, length) == 0 &&
		    !sequences[i].sequence[length])
			return (int)sequences[i].key;
	return KEY_OTHER;
}
