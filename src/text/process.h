/* SPDX-License-Identifier: MIT */
/* One process in words, for `ps` and for the details of `top`. */
#pragma once

#include "base/buffer.h"
#include "text/fmt.h"

/* "cc1"; or "billing.py [python3]", where Comm is not just the Program cut short. Unescaped. */
struct phrase fmt_names(const char *comm, const char *program);

/* Of an exit row, whatever it holds. Unescaped. */
struct phrase fmt_ending(const struct row *exit);

/*
 * These append lines that are safe for a terminal, each under a label and after `indent`. Nothing
 * is added for a NULL text. `separator` breaks it into several lines.
 */
void add_labelled(struct buffer *out, const char *indent, const char *label, const char *text,
		  const char *separator);

/* Its arguments, its stack and its last words. `exit` may be NULL, or the same row. */
void add_details(struct buffer *out, const char *indent, const struct row *row,
		 const struct row *exit);
