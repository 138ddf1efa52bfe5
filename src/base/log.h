/* SPDX-License-Identifier: MIT */
/* Messages on standard error. Each is one line, whatever bytes a name in it holds. */
#pragma once

#include "base/base.h"

void log_warning(const char *format, ...) PRINTF_LIKE(1);

/* Both return -err, so that a failure is reported once, where it happens. */
int log_error(int err, const char *format, ...) PRINTF_LIKE(2);
int log_errno(int err, const char *format, ...) PRINTF_LIKE(2); /* appends strerror(err) */

/* A line for a terminal that the next one, or any message, replaces. */
void log_progress(const char *format, ...) PRINTF_LIKE(1);
void log_progress_end(void);
