/* SPDX-License-Identifier: MIT */
/* The Stderr cell: what the kernel has kept of a process's writes, and the masking of secrets. */
#pragma once

#include "base/buffer.h"
#include "record.h"

#define LAST_WORDS_GAP "[...]" /* for bytes that were left out, or could not be read */
#define MASK "***"

/* The text, at most STDERR_BYTES long, for the caller to free; NULL if nothing was written. */
char *last_words_decode(const struct stderr_record *record);

/* As last_words_decode(), but only the most informative lines, and with secrets masked. */
char *last_words_digest(const struct stderr_record *record);

/*
 * Appends `text`, with MASK in place of the password in a URL, and of the value of anything that is
 * named as a password, token, secret or key.
 */
void mask_secrets(struct buffer *out, const char *text);
