/* SPDX-License-Identifier: MIT */
/* Names inside HTML or XML, as text or as an attribute's value. */
#pragma once

#include <stdio.h>

/* Escapes as for a terminal, cuts to about `limit` bytes, and then replaces the five characters. */
/* Text that fmt_name() has made safe already. */
void markup_safe_text(FILE *out, const char *safe, size_t limit);

void markup_text(FILE *out, const char *text, size_t limit);
