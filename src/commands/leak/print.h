/* SPDX-License-Identifier: MIT */
/* What `leak` has found. */
#pragma once

#include <stdio.h>

#include "collect/leaks/trace.h"

void leak_print_text(const char *name, int64_t pid, const struct leak_trace *trace, FILE *out);
void leak_print_json(const char *name, int64_t pid, const struct leak_trace *trace, FILE *out);
