/* SPDX-License-Identifier: MIT */
/* Lists of names in one string, with a space after each: "make gcc-* ld ". Only * is special. */
#pragma once

#include "base/base.h"

/* Whether the first `length` bytes of `name` match one of the globs. */
bool globs_match_part(const char *globs, const char *name, size_t length);
bool globs_match(const char *globs, const char *name);
