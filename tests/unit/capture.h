/* SPDX-License-Identifier: MIT */
/* What a view prints, as a string to look into. */
#pragma once

#include <stdio.h>

#include "unit.h"

/* The stream to print to. */
FILE *capture_begin(void);
/* Valid until the next capture begins. */
const char *capture_end(void);

/* Likewise for the messages on standard error. */
void capture_messages(void);
const char *captured_messages(void);

/* `glob` may match anywhere in the text. */
#define assert_holds(text, glob) check_glob(text, glob, true, __FILE__, __LINE__)
#define assert_lacks(text, glob) check_glob(text, glob, false, __FILE__, __LINE__)
void check_glob(const char *text, const char *glob, bool wanted, const char *file, int line);
