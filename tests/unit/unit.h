/* SPDX-License-Identifier: MIT */
/* cmocka, with the headers that it needs before it, and seeded randomness. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/base.h"

#define TEST(name) static void name(void **state)
#define CASE(name) cmocka_unit_test(name)
/* Between the file's own begin() and finish(). */
#define FIXTURE_CASE(name) cmocka_unit_test_setup_teardown(name, begin, finish)

/* The same numbers on every run. */
static inline size_t random_below(size_t limit)
{
	static unsigned short seed[3] = { 1, 2, 3 };

	return (size_t)nrand48(seed) % limit;
}

/* Favours the bytes that give trouble. */
static inline void random_text(char *text, size_t size)
{
	static const char awkward[] = ",\"\\\n\r=+-@ x41;\xc2\x9b\xe2\x82\xac\xff";
	size_t length = 1 + random_below(size - 1);

	for (size_t i = 0; i < length; i++)
		text[i] = (char)(random_below(2) ? awkward[random_below(sizeof(awkward) - 1)]
						 : (int)(1 + random_below(255)));
	text[length] = '\0';
}
