/* SPDX-License-Identifier: MIT */
/* Names inside HTML or XML, as text or as an attribute's value. */
#pragma once

#include <stdio.h>

/* Escapes as for a terminal, cuts to about `limit` bytes, and replaces & < > " ' by entities. */
void markup_text(FILE *out, const char *text, size_t limit);

/* As markup_text(), for text that is already escaped for a terminal, as by fmt_name(). */
void markup_safe_text(FILE *out, const char *safe, size_t limit);
