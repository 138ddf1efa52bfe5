// SPDX-License-Identifier: MIT
#include "commands/export/trace_counters.h"

#include <math.h>

#include "text/limits.h"

#define FIRST_LIMIT_LANE 9000000 /* a lane's number is unique across the sections */

/* A program gets a track once it reaches the threshold, up to MAX_TRACKS programs. */
static const struct track_type {
	enum measure_id measure;
	int decimals;
	const char *title;
	const char *unit;
	int64_t threshold; /* fixed-point, with `decimals` */
} track_types[] = {
	{ MEASURE_CPU, 1, "CPU", "percent", 50 },     { MEASURE_PSS, 0, "PSS", "kB", 8192 },
	{ MEASURE_WAIT, 1, "Wait", "percent", 50 },   { MEASURE_READ, 0, "Reads", "kB/s", 1024 },
	{ MEASURE_WRITE, 0, "Writes", "kB/s", 1024 },
};

void trace_open_event(struct trace_output *out, const char *phase, const char *name,
		      enum section section, int64_t lane, int64_t time_us)
{
	struct json *json = &out->json;

	json_open(json, NULL, '{');
	json_text(json, "name", name);
	json_text(json, "ph", phase);
	json_integer(json, "pid", section);
	json_integer(json, "tid", lane);
	json_integer(json, "ts", known(time_us) ? MAX(time_us - out->coverage->first_us, 0) : 0);
}

void trace_close_event(struct trace_output *out)
{
	json_close(&out->json, '}');
	json_close(&out->json, '}');
}

void trace_name_track(struct trace_output *out, enum section section, int64_t lane,
		      const char *name)
{
	trace_open_event(out, "M", lane ? "thread_name" : "process_name", section, lane, UNKNOWN);
	json_open(&out->json, "args", '{');
	json_text(&out->json, "name", name);
	trace_close_event(out);
}

/* Opens a counter event and its "args". `owner` is the program or resource, or NULL. */
static void open_counter(struct trace_output *out, enum section section, const char *title,
			 const char *owner, int64_t time_us)
{
	struct phrase name = { "" };

	phrase_add(&name, "%s%s%.256s", title, owner ? " of " : "", owner ?: "");
	trace_open_event(out, "C", name.text, section, 0, time_us);
	json_open(&out->json, "args", '{');
}

void trace_counters_init(struct trace_counters *counters, struct trace_output *out)
{
	counters->out = out;
	for_each_measure (id)
		counters->of[id] = (struct counter_set){ { { .shown = UNKNOWN } }, 1 };
}

static int64_t value_of(const struct coverage *coverage, enum measure_id id,
			const struct group *group)
{
	int64_t now = group->now[id];

	if (!measure_is_counter(id))
		return now;
	if (!known(coverage->previous_us) || !known(now))
		return UNKNOWN;
	if (measures[id].unit == UNIT_BYTES)
		return llround(MIN(coverage_per_second(coverage, now) / 1024, 1e12));
	return llround(MIN(coverage_cpu_percent(coverage, now), 1e12) * 10);
}

static void set_counter(struct counter_set *set, const struct group *program, int64_t value,
			int64_t threshold)
{
	size_t at = 0;

	while (at < set->count && set->at[at].program != program)
		at++;
	if (at == set->count) {
		if (value < threshold || at == ARRAY_SIZE(set->at))
			return;
		set->at[set->count++] = (struct counter){ program, UNKNOWN, 0 };
	}
	set->at[at].now = value;
}

/* A counter holds its value until the next, so only changes are written. */
static void write_set(struct trace_output *out, const struct track_type *type,
		      struct counter_set *set)
{
	/*
	 * A rate belongs to the interval that ends at this sample, so it is drawn from its start.
	 */
	int64_t time_us = measure_is_counter(type->measure) ? out->coverage->previous_us
							    : out->coverage->sample_us;

	for (struct counter *counter = set->at; counter < set->at + set->count; counter++) {
		if (counter->now != counter->shown && known(counter->now)) {
			open_counter(out, SECTION_COUNTERS, type->title,
				     counter->program ? counter->program->key.name : NULL, time_us);
			json_fixed(&out->json, type->unit, counter->now, type->decimals);
			trace_close_event(out);
			counter->shown = counter->now;
		}
		counter->now = 0;
	}
}

void trace_counters_add_programs(struct trace_counters *counters,
				 const struct group_table *programs)
{
	const struct coverage *coverage = counters->out->coverage;

	for (size_t i = 0; i < ARRAY_SIZE(track_types) && known(coverage->sample_us); i++) {
		const struct track_type *type = &track_types[i];
		struct counter_set *set = &counters->of[type->measure];

		for (const struct group *group = programs->in_sample; group;
		     group = group->next_in_sample)
			set_counter(set, group, value_of(coverage, type->measure, group),
				    type->threshold);
		set_counter(set, NULL, value_of(coverage, type->measure, &programs->all), 0);
		write_set(counters->out, type, set);
	}
}

static const char *level_unit(const struct measure *measure)
{
	if (measure->kind == MEASURE_GAUGE)
		return measure->unit == UNIT_KB	  ? "kB"
		       : measure->unit == UNIT_US ? "percent"
						  : "count";
	return unit_decimals(measure->unit) ? "percent" : "a second";
}

void trace_counters_add_resource(struct trace_output *out, struct resource *resource)
{
	const struct row_kind_info *kind = &row_kinds[resource->kind];

	if (kind->opens_sample && resource->rows == 1)
		trace_name_track(out, SECTION_MACHINE, 0, "Machine");
	for (size_t i = 0; i < kind->measure_count; i++) {
		const struct measure *measure = &kind->measures[i];
		bool is_rate = measure->kind == MEASURE_COUNTER;
		double level = resource_level(resource, i);
		int64_t tenths = llround(MIN(level, 1e15) * 10);

		/* One of many resources gets a track only once there is something to see. */
		if (level < 0 || tenths == resource->shown[i] ||
		    (resource->name && !tenths && !known(resource->shown[i])))
			continue;
		resource->shown[i] = tenths;
		open_counter(out, SECTION_MACHINE, measure->title, resource->name,
			     resource->time_us - (is_rate ? resource->elapsed_us : 0));
		json_fixed(&out->json, level_unit(measure), tenths, 1);
		trace_close_event(out);
	}
}

void trace_limits(struct trace_output *out, const struct limits *limits)
{
	int64_t lane = 0;

	for (const struct limit *limit = limits->all; limit; limit = limit->hh.next) {
		const struct span span = limit_span(limit);

		if (!limit->last.wanted)
			continue;
		if (!lane++)
			trace_name_track(out, SECTION_LIMITS, 0, "Limits reached");
		trace_name_track(out, SECTION_LIMITS, FIRST_LIMIT_LANE + lane,
				 limit_kind_names[limit->last.kind]);
		trace_open_event(out, "X", fmt_limit_in_all(out->coverage, limit).text,
				 SECTION_LIMITS, FIRST_LIMIT_LANE + lane, span.from_us);
		json_integer(&out->json, "dur", span.to_us - span.from_us);
		json_text(&out->json, "cat", "limit");
		json_open(&out->json, "args", '{');
		json_text(&out->json, "name", limit->last.name);
		trace_close_event(out);
	}
}
