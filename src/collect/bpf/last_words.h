/* SPDX-License-Identifier: MIT */
/* The Stderr cell, from what the kernel has kept of a process's writes. */
#pragma once

#include "base/buffer.h"
#include "record.h"

#define LAST_WORDS_GAP "[...]" /* for bytes that were left out, or could not be read */

/* The cell so far, and what is known of the death. */
struct words_cell {
	char *text;	  /* at most STDERR_BYTES long, for the owner to free; or NULL */
	uint32_t time_ms; /* of the death, or of the signal that caused it */
	bool crashed;
	bool whole; /* --stderr: all of standard error, and not only its telling lines, masked */
};

/*
 * Takes each record that follows an exit event, in order; `bytes` is its size. Standard error comes
 * first. Of the others only complaints are taken, masked, and only if they say more.
 */
void last_words_add(struct words_cell *words, const struct stderr_record *record, size_t bytes);
