/* SPDX-License-Identifier: MIT */
/* A measure is a number of a process or a resource that can be totalled. See measures.def. */
#pragma once

#include "model/measured.h"
#include "model/row.h"

enum measure_kind {
	MEASURE_COUNTER, /* only rises, like CPU time. Its total is the sum of its growth. */
	MEASURE_GAUGE,	 /* a level, like RSS. Its total is its peak. */
};

enum unit {
	UNIT_COUNT,
	UNIT_NS, /* seconds in JSON and metrics; a share of one CPU in top */
	UNIT_KB, /* bytes in metrics */
	UNIT_BYTES,
	UNIT_US, /* as UNIT_NS */
};

/* The decimals that turn a time in this unit into seconds. */
static inline int unit_decimals(enum unit unit)
{
	return unit == UNIT_NS ? 9 : unit == UNIT_US ? 6 : 0;
}

enum measure_place {
	IN_REPORT = 1 << 0, /* the report's JSON and HTML */
	IN_TRACE = 1 << 1,
	IN_MEM = 1 << 2,
	IN_MEM_TOTAL = 1 << 3, /* it counts shared memory once, so a sum over programs is true */
	IN_REPORT_TEXT = 1 << 4,
};

struct measure {
	enum measure_kind kind;
	enum unit unit;
	/* Offsets in struct row; all but the first may be 0 for none. */
	size_t column;
	size_t plus_column;  /* added to `column` */
	size_t minus_column; /* subtracted from `column` */
	size_t peak_column;  /* the kernel's high-water mark, which also sees between samples */
	uint64_t needs;	     /* HAS_... */

	unsigned int shown; /* enum measure_place */
	bool optional; /* tables leave it out if it was not measured, and top if there is no room */
	bool is_capacity;      /* a gauge that does not move, so its total is not called a peak */
	bool is_room;	       /* a gauge of what is left, so its total is its lowest level */
	bool minor;	       /* report leaves it out on a narrow terminal */
	const char *name;      /* for --sort */
	const char *key;       /* in JSON; the total of a gauge gets "peak_" in front */
	const char *title;     /* in tables */
	const char *top_title; /* NULL if top does not show it */
	const char *chart;  /* of a resource: the title of the page's chart that has it; or NULL */
	const char *metric; /* after "gossip_"; NULL if there is none */
	const char *help;   /* of the metric */
};

/* An enum for each list, which ends in the list's length. */
#define BEGIN_MEASURES(ids, list) enum ids {
#define MEASURE(id, ...) id,
#define END_MEASURES(count) \
	count               \
	}                   \
	;
#include "model/measures.def"

/* A union is as large as its largest member, which gives the length of the longest list. */
union measure_counts {
#define BEGIN_MEASURES(ids, list)
#define MEASURE(id, ...)
#define END_MEASURES(count) char count##_[count];
#include "model/measures.def"
};

#define MAX_MEASURES sizeof(union measure_counts)

/* The lists are in the header, so that the compiler can unroll the loops that every row takes. */
#define COUNTER(member, in) \
	.kind = MEASURE_COUNTER, .unit = UNIT_##in, .column = offsetof(struct row, member)
#define GAUGE(member, in) \
	.kind = MEASURE_GAUGE, .unit = UNIT_##in, .column = offsetof(struct row, member)
#define PLUS(member) .plus_column = offsetof(struct row, member)
#define MINUS(member) .minus_column = offsetof(struct row, member)
#define PEAK(member) .peak_column = offsetof(struct row, member)
#define BEGIN_MEASURES(ids, list) static const struct measure list[] = {
#define MEASURE(id, ...) { __VA_ARGS__ },
#define END_MEASURES(count) \
	}                   \
	;
#include "model/measures.def"

#define for_each_machine_measure(id) \
	for (enum machine_measure_id id = 0; (id) < MACHINE_MEASURES; (id)++)
#define for_each_measure(id) for (enum measure_id id = 0; (id) < PROCESS_MEASURES; (id)++)
#define UNROLLED _Pragma("GCC unroll 32")

static inline int64_t row_number_at(const struct row *row, size_t offset)
{
	return *(const int64_t *)((const char *)row + offset);
}

/* UNKNOWN unless all of its columns have a value. */
static inline int64_t measure_read(const struct measure *measure, const struct row *row)
{
	int64_t value = row_number_at(row, measure->column);
	int64_t more = measure->plus_column ? row_number_at(row, measure->plus_column) : 0;

	if (measure->minus_column)
		value = growth_of(row_number_at(row, measure->minus_column), value);
	return known(value) && known(more) ? value + more : UNKNOWN;
}

/* Adds one row's amount to a total: a counter's sum, a gauge's peak, or the least room. */
static inline int64_t measure_total(const struct measure *measure, int64_t total, int64_t amount)
{
	if (measure->kind == MEASURE_COUNTER)
		return add_known(total, amount);
	return measure->is_room && known(total) && known(amount) ? MIN(total, amount)
								 : MAX(total, amount);
}

/* The functions that take an enum measure_id are for the measures of a process. */
static inline int64_t measure_value(enum measure_id id, const struct row *row)
{
	return measure_read(&measures[id], row);
}

static inline int64_t measure_peak(enum measure_id id, const struct row *row)
{
	return measures[id].peak_column ? row_number_at(row, measures[id].peak_column) : UNKNOWN;
}

static inline bool measure_is_counter(enum measure_id id)
{
	return measures[id].kind == MEASURE_COUNTER;
}

/* Sets one value for each measure to UNKNOWN. */
static inline void measures_clear(int64_t values[PROCESS_MEASURES])
{
	for_each_measure (id)
		values[id] = UNKNOWN;
}
