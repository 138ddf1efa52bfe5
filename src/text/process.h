/* SPDX-License-Identifier: MIT */
/* One process in words, for `ps` and for the details of `top`. */
#pragma once

#include "base/buffer.h"
#include "text/fmt.h"

/* "cc1"; or "billing.py [python3]", where Comm is not just the Program cut short. Unescaped. */
struct phrase fmt_names(const char *comm, const char *program);

/* How a process ended; just "ended" if its exit row does not say. Unescaped. */
struct phrase fmt_ending(const struct row *exit);

/*
 * Appends `indent`, `label` and `text`, escaped for a terminal; or nothing for a NULL text.
 * `separator`, unless NULL, breaks the text into several lines.
 */
void add_labelled(struct buffer *out, const char *indent, const char *label, const char *text,
		  const char *separator);

/* Appends a process's arguments, stack and last words. `exit` may be NULL, or the same row. */
void add_details(struct buffer *out, const char *indent, const struct row *row,
		 const struct row *exit);
