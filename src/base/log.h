/* SPDX-License-Identifier: MIT */
/* Messages on standard error. Each is one line, whatever bytes a name in it holds. */
#pragma once

#include "base/base.h"

void log_warning(const char *format, ...) PRINTF_LIKE(1);

/* Both return -err, so that a failure is reported once, where it happens. */
int log_error(int err, const char *format, ...) PRINTF_LIKE(2);
int log_errno(int err, const char *format, ...) PRINTF_LIKE(2); /* appends strerror(err) */

/* As it is. */
void log_text(const char *text);

/* A line for a terminal that the next one, or any message, replaces. */
void log_progress(const char *text);
void log_progress_end(void);

/*
 * Between these two, no message waits for a stopped terminal or a full pipe: it is queued, and
 * log_try_flush() writes what it can. The second waits for the rest, as blocking_write() does.
 */
void log_begin_queue(void);
void log_end_queue(void);
void log_try_flush(void);

/* While this is on, the queue is not written at all. */
void log_hold(bool hold);
