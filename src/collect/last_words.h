/* SPDX-License-Identifier: MIT */
/* The Stderr cell, from what the kernel has kept of a process's writes. */
#pragma once

#include "base/base.h"
#include "record.h"

#define LAST_WORDS_GAP "[...]" /* for bytes that were left out, or could not be read */

/* At most STDERR_BYTES, for the caller to free; NULL if there are none. */
char *last_words_decode(const struct stderr_record *record);

/* The same, but only the lines that say most, and with their secrets masked. */
char *last_words_digest(const struct stderr_record *record);
