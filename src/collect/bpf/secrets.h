/* SPDX-License-Identifier: MIT */
/* Masks the secrets in a program's output that can be told by the text around them. */
#pragma once

#include "base/buffer.h"

#define MASK "***"

/*
 * Appends `text`, with MASK in place of the password in a URL, and of the value of anything that is
 * named as a password, token, secret or key.
 */
void mask_secrets(struct buffer *out, const char *text);
