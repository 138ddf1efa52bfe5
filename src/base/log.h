/* SPDX-License-Identifier: MIT */
/* Messages on standard error. Each is one line, whatever bytes a name in it holds. */
#pragma once

#include "base/base.h"

void log_warning(const char *format, ...) PRINTF_LIKE(1);

/* Both return -err, so that a failure is reported once, where it happens. */
int log_error(int err, const char *format, ...) PRINTF_LIKE(2);
int log_errno(int err, const char *format, ...) PRINTF_LIKE(2); /* appends strerror(err) */

/* Writes the text with no prefix and no escaping. */
void log_text(const char *text);

/* Shows a progress line on a terminal. The next one, or any message, replaces it. */
void log_progress(const char *text);
void log_progress_end(void);

/*
 * Between log_begin_queue() and log_end_queue(), messages are queued, so that a stopped terminal or
 * a full pipe blocks nothing. log_try_flush() writes what it can without waiting, and
 * log_end_queue() waits for the rest, as blocking_write() does.
 */
void log_begin_queue(void);
void log_end_queue(void);
void log_try_flush(void);

/* While `hold` is true, log_try_flush() writes nothing. */
void log_hold(bool hold);
