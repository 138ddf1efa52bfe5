/* SPDX-License-Identifier: MIT */
/* Numbers that are never negative, to and from text, in fixed point and in no locale. */
#pragma once

#include "base/base.h"

#define NUMBER_BYTES 24

/* Reads the digits at *cursor and steps past them. UNKNOWN if there are none or too many. */
int64_t number_scan(const char **cursor);

/* All of `text`, such as "1.5", times 10^decimals. Further decimals are cut. UNKNOWN for junk. */
int64_t number_parse(const char *text, int decimals);

/* "512", "1.5M", "2GiB" as kB. UNKNOWN for junk. */
int64_t number_parse_kb(const char *text);

/* "90", "0.5s", "5m", "2h" as ns. UNKNOWN for junk. */
int64_t number_parse_seconds(const char *text);

/* Writes value / 10^decimals without a NUL, and returns the end. */
char *number_write(char *out, int64_t value, int decimals);
