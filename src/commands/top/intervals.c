// SPDX-License-Identifier: MIT
#include "commands/top/intervals.h"

#include <stdlib.h>
#include <string.h>

#include "model/packed_row.h"
#include "text/limits.h"
#include "text/resources.h"

#define ALERTS_OF_A_KIND 2
#define RESOURCES_OF_A_KIND 32
#define AMOUNTS_BYTES (PROCESS_MEASURES * sizeof(int64_t))

void interval_hold(struct interval **holder, struct interval *interval)
{
	struct interval *before = *holder;

	if (interval)
		interval->holders++;
	*holder = interval;
	if (!before || --before->holders)
		return;
	buffer_free(&before->entries);
	buffer_free(&before->alerts);
	buffer_free(&before->resources);
	free(before);
}

bool interval_read(const struct interval *interval, size_t offset, struct interval_entry *entry)
{
	const char *data = interval->entries.data;

	if (offset >= interval->entries.length)
		return false;
	memcpy(entry->amount, data + offset, AMOUNTS_BYTES);
	entry->offset = offset;
	entry->next = (size_t)(row_unpack(&entry->row, data + offset + AMOUNTS_BYTES) - data);
	return true;
}

void interval_fill_pss(struct interval *interval, struct interval_entry *entry,
		       struct source *source)
{
	const struct process_key key = row_key(&entry->row);

	if (entry->row.kind != ROW_LIVE || known(entry->amount[MEASURE_PSS]))
		return;
	entry->amount[MEASURE_PSS] =
		known(entry->row.memory_owner) ? 0 : source_read_pss(source, &key);
	memcpy(interval->entries.data + entry->offset, entry->amount, AMOUNTS_BYTES);
}

struct interval *intervals_find(const struct intervals *intervals, int64_t time_us)
{
	size_t at = intervals->count;

	while (at && intervals->at[at - 1]->reach_us >= time_us)
		at--;
	return at < intervals->count && intervals->at[at]->after_us < time_us ? intervals->at[at]
									      : NULL;
}

static void drop_oldest(struct intervals *intervals, size_t count)
{
	for (size_t i = 0; i < count; i++)
		interval_hold(&intervals->at[i], NULL);
	intervals->count -= count;
	if (count)
		memmove(intervals->at, intervals->at + count, intervals->count * sizeof(void *));
}

static size_t bytes_of(const struct interval *interval)
{
	return sizeof(*interval) + interval->entries.length + interval->alerts.length +
	       interval->resources.length;
}

/* Frees a quarter of max_bytes at a time, so that the array is seldom moved. */
static void make_room(struct intervals *intervals)
{
	size_t count = 0;

	if (intervals->bytes <= intervals->max_bytes)
		return;
	while (count + 1 < intervals->count && intervals->bytes > intervals->max_bytes / 4 * 3 &&
	       intervals->at[count]->reach_us < intervals->keep_from_us)
		intervals->bytes -= bytes_of(intervals->at[count++]);
	drop_oldest(intervals, count);
}

static void begin_sample(void *context, bool new_run)
{
	struct intervals *intervals = context;

	resources_begin_sample(&intervals->resources, new_run);
	if (new_run)
		intervals->previous_us = UNKNOWN;
	if (intervals->open)
		return;
	interval_hold(&intervals->open, xcalloc(1, sizeof(struct interval)));
	intervals->open->time_us = UNKNOWN;
}

static void add_entry(struct intervals *intervals, const struct row *row, const int64_t *amount)
{
	struct interval *interval = NULL;
	size_t before;

	if (row->kind == ROW_EXIT && known(row->start_us) && intervals->feed->source->ready_fd < 0)
		interval = intervals_find(intervals, row->time_us);
	if (!interval)
		interval = intervals->open;
	before = interval->entries.length;
	buffer_append(&interval->entries, amount, AMOUNTS_BYTES);
	row_pack(&interval->entries, row);
	interval->exits += row->kind == ROW_EXIT;
	if (interval != intervals->open)
		intervals->bytes += interval->entries.length - before;
}

static void add_thread(struct intervals *intervals, const struct row *row)
{
	int64_t amount[PROCESS_MEASURES];

	measures_clear(amount);
	amount[MEASURE_CPU] = row->interval_cpu_ns;
	amount[MEASURE_WAIT] = row->interval_wait_ns;
	add_entry(intervals, row, amount);
}

static int add_row(void *context, const struct row *row)
{
	struct intervals *intervals = context;
	struct interval *open = intervals->open;

	if (row->kind == ROW_THREAD)
		add_thread(intervals, row);
	if (row_is_detail(row))
		return 0;
	open->reach_us = MAX(open->reach_us, row->kind == ROW_LIVE ? 0 : row->time_us);
	if (!known(open->time_us) && (row_opens_sample(row) || row->kind == ROW_LIVE))
		open->time_us = row->time_us;
	return 0;
}

/* What an extra sample saw a process use is carried on to its next row. */
static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct intervals *intervals = context;
	int64_t amount[PROCESS_MEASURES], *carried = *data;

	for_each_measure (id)
		amount[id] = carried && measure_is_counter(id)
				     ? add_known(carried[id], delta->amount[id])
				     : delta->amount[id];
	free(carried);
	*data = NULL;
	if (row->kind == ROW_LIVE && intervals->feed->source->sample.extra)
		*data = memcpy(xcalloc(1, AMOUNTS_BYTES), amount, AMOUNTS_BYTES);
	else
		add_entry(intervals, row, amount);
}

static void add_resource(void *context, const struct row *row, const struct delta *delta)
{
	resources_add(&((struct intervals *)context)->resources, row, delta);
}

static void release(void *context, void *data)
{
	free(data);
}

/* A limit that an extra sample saw goes into the interval that the sample is part of. */
static void describe_limits(struct intervals *intervals)
{
	const struct limits *limits = &intervals->limits.limits;

	for (const struct limit *limit = limits->all; limit; limit = limit->hh.next)
		if (limit->sample == limits->sample)
			buffer_printf(&intervals->open->alerts, "%s.\n",
				      fmt_sentence(fmt_limit_now(limit).text).text);
}

static void describe_resources(struct intervals *intervals)
{
	struct interval *open = intervals->open;

	buffer_puts(&open->resources, buffer_string(&open->alerts));
	resources_add_lines(&open->resources, &intervals->resources,
			    (struct resource_lines){ true, true, RESOURCES_OF_A_KIND });
	resources_add_lines(&open->alerts, &intervals->resources,
			    (struct resource_lines){ true, false, ALERTS_OF_A_KIND });
	resources_forget_gone(&intervals->resources);
}

static void close_interval(struct intervals *intervals, const struct sample *sample)
{
	struct interval *open = intervals->open;

	if (!known(open->time_us))
		open->time_us = MAX(sample->time_us, open->reach_us);
	open->elapsed_us = growth_of(intervals->previous_us, open->time_us);
	open->after_us = intervals->reach_us;
	open->reach_us = MAX(MAX(open->reach_us, open->time_us), open->after_us + 1);
	open->cpus = sample->cpus;
	open->lost = sample->lost;
	open->measured = sample->measured;
	open->clock = wall_clock_setting(&intervals->feed->source->clock, open->time_us);
	intervals->previous_us = open->time_us;
	intervals->reach_us = open->reach_us;
}

static int end_sample(void *context, const struct sample *sample)
{
	struct intervals *intervals = context;

	describe_limits(intervals);
	if (sample->extra) {
		intervals->open->time_us = UNKNOWN;
		return 0;
	}
	describe_resources(intervals);
	close_interval(intervals, sample);
	/* The interval after a skip covers all the skipped time, so discard it. */
	if (sample->after_skip) {
		drop_oldest(intervals, intervals->count);
		intervals->bytes = 0;
		interval_hold(&intervals->open, NULL);
		return 0;
	}
	intervals->bytes += bytes_of(intervals->open);
	intervals->at = grow_array(intervals->at, intervals->count, sizeof(void *));
	intervals->at[intervals->count++] = intervals->open;
	intervals->open = NULL;
	make_room(intervals);
	return 0;
}

void intervals_attach(struct intervals *intervals, struct feed *feed, size_t max_bytes)
{
	*intervals = (struct intervals){ .max_bytes = max_bytes,
					 .keep_from_us = INT64_MAX,
					 .feed = feed,
					 .previous_us = UNKNOWN,
					 .reach_us = UNKNOWN };
	resources_init(&intervals->resources);
	limit_watch_attach(&intervals->limits, feed, NULL);
	feed_add_sink(feed, (struct sink){ .context = intervals,
					   .begin_sample = begin_sample,
					   .add_row = add_row,
					   .add_delta = add_delta,
					   .add_resource = add_resource,
					   .release = release,
					   .end_sample = end_sample });
}

void intervals_clear(struct intervals *intervals)
{
	drop_oldest(intervals, intervals->count);
	interval_hold(&intervals->open, NULL);
	free(intervals->at);
	intervals->at = NULL;
	limit_watch_free(&intervals->limits);
	resources_free(&intervals->resources);
}
