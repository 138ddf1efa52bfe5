/* SPDX-License-Identifier: MIT */
/* Numbers and times as people read them. Each result is a value, to use within one expression. */
#pragma once

#include "model/measures.h"
#include "model/moment.h"
#include "pipeline/coverage.h"

struct word {
	char text[48];
};

struct phrase {
	char text[2048];
};

/* All give "-" for UNKNOWN. */
struct word fmt_count(int64_t count);			  /* 12,345 */
struct word fmt_counted(int64_t count, const char *noun); /* 1 crash, 2 crashes */
struct word fmt_size(int64_t kb);			  /* 1.5 MB */
struct word fmt_bytes(int64_t bytes);			  /* 1.5 MB */
struct word fmt_duration(int64_t us);			  /* 630 us, 41 s, 2.5 h */
struct word fmt_cpu(int64_t ns);			  /* 630 us, 41 s, 2.5 h */
struct word fmt_cpus(int64_t us_a_second);		  /* 0.05 CPUs */
struct word fmt_id(int64_t id);				  /* 12345 */
struct word fmt_measure(enum measure_id id, int64_t value);

enum time_style {
	TIME_OF_DAY,   /* 17:01:17 */
	TIME_WITH_MS,  /* 17:01:17.250 */
	TIME_WITH_DAY, /* 12-25 17:01:17 */
	TIME_IN_FULL,  /* as a Timestamp */
};

/* A time as the recorded machine's clock showed it. */
struct word fmt_clock(const struct wall_clock *clock, int64_t time_us, enum time_style style);
/* fmt_clock() with the time of day, and the day too if the recording spans several. */
struct word fmt_time(const struct coverage *coverage, int64_t time_us);

/* The heading and the JSON key of a measure's total: "CPU", "Peak RSS"; "peak_rss_kb". */
struct word fmt_total_title(enum measure_id id);
struct word fmt_total_key(enum measure_id id);

struct word fmt_upper(const char *text);

/* A name, safe for a terminal. A very long one is cut. */
struct phrase fmt_name(const char *name);

/* "orders/main.py", or just `name` if `folder` is NULL. Not escaped. */
struct phrase fmt_in_folder(const char *folder, const char *name);

/* A sentence that holds names, safe for a terminal. It is cut only if it does not fit. */
struct phrase fmt_sentence(const char *text);

/* Appends what fits. */
void phrase_add(struct phrase *phrase, const char *format, ...) PRINTF_LIKE(2);
