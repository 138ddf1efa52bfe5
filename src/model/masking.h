/* SPDX-License-Identifier: MIT */
/* Taking the secrets out of what a program has written. */
#pragma once

#include "base/buffer.h"

#define MASK "***"

/*
 * Appends `text`, with MASK in place of the password in a URL, and of the value of anything that is
 * named as a password, token, secret or key.
 */
void mask_secrets(struct buffer *out, const char *text);
