/* SPDX-License-Identifier: MIT */
/* Options in a file, one a line. The dashes may be left out, and # begins a comment. */
#pragma once

#include "commands/options.h"

/* The options' values point into texts that are added to `kept`. Free them with words_free(). */
int options_read_file(const struct syntax *syntax, const char *path, void *config,
		      struct words *kept);