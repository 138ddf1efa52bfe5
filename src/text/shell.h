/* SPDX-License-Identifier: MIT */
/* Commands that the user can paste into a shell. */
#pragma once

#include "base/buffer.h"

/* Appends a space and the path, quoted if need be. */
void shell_add_word(struct buffer *out, const char *word);
