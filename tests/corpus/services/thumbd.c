// SPDX-License-Identifier: MIT
/* A service that passes NULL to the C library. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OUT_OF_LINE __attribute__((noinline))

static OUT_OF_LINE size_t parse_header(const char *header)
{
	return strlen(header) + 1; // NOLINT(clang-analyzer-core.NonNullParamChecker): the bug
}

static OUT_OF_LINE size_t load_image(const char *key)
{
	return 2 * parse_header(getenv(key));
}

int main(void)
{
	printf("%zu bytes\n", load_image("THUMBD_HEADER"));
	return 0;
}
