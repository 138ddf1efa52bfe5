// SPDX-License-Identifier: MIT
#include "base/base.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"

int out_of_memory_status = EXIT_FAILURE;

void out_of_memory(void)
{
	log_errno(ENOMEM, "cannot continue");
	_exit(out_of_memory_status);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, MAX(count, 1), size));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

void keep_text(char **kept, const char *text)
{
	if (text && (!*kept || strcmp(*kept, text) != 0)) {
		free(*kept);
		*kept = xstrdup(text);
	}
}

void *grow_array(void *array, size_t count, size_t size)
{
	bool full = !array || (count & (count - 1)) == 0;

	return full ? xreallocarray(array, count * 2, size) : array;
}
