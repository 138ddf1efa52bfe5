// SPDX-License-Identifier: MIT
#include "csv/replay.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/lines.h"
#include "base/log.h"
#include "csv/reader.h"
#include "csv/timestamp.h"

struct part {
	struct csv_reader *reader;
	struct row row; /* the next */
	int status;	/* as csv_reader_next() gave it */
	struct timestamp first;
};

/* The sample that the stream has reached. */
struct position {
	int64_t sample;
	int64_t total_ticks;
	int64_t time_us;
	int64_t stamp_us;
	int64_t live_pid; /* of the row before, if that was a live row */
	char timestamp[48];
};

static int read_timestamp(const struct part *part, struct timestamp *timestamp)
{
	if (timestamp_parse(part->row.timestamp, timestamp))
		return 0;
	return lines_error(csv_reader_lines(part->reader),
			   "Timestamp is '%.60s'; expected the form 2026-12-25 17:01:17 +0000",
			   part->row.timestamp);
}

static int out_of_order(const struct part *part)
{
	return lines_error(
		csv_reader_lines(part->reader),
		"an earlier sample follows a later one; were the rows sorted, or are these files not parts of one recording?");
}

/* The Timestamp gives the second, and the machine's ticks the time within it. */
static int begin_plain_sample(struct position *at, const struct part *part)
{
	const struct row *row = &part->row;
	int64_t ticks = row->total_ticks - at->total_ticks;
	struct timestamp stamp;
	int err = read_timestamp(part, &stamp);

	if (err)
		return err;
	/* Either alone goes back when the clock is set, or the machine boots. */
	if (at->sample && ticks < 0 && stamp.unix_us < at->stamp_us)
		return out_of_order(part);
	if (at->sample && ticks >= 0 && ticks < INT32_MAX)
		at->time_us += ticks * US_PER_TICK / row->cpus;
	/* A clock that was set back is not followed: the ticks alone keep time from then on. */
	if (stamp.unix_us + 2 * US_PER_S > at->time_us)
		at->time_us = MIN(MAX(at->time_us, stamp.unix_us), stamp.unix_us + US_PER_S - 1);
	at->sample++;
	at->total_ticks = row->total_ticks;
	at->stamp_us = stamp.unix_us;
	snprintf(at->timestamp, sizeof(at->timestamp), "%s", row->timestamp);
	return 0;
}

/* The original reads the machine's ticks anew for each row. Its PIDs rise through a sample. */
static bool continues_sample(const struct position *at, const struct row *row)
{
	int64_t ticks = row->total_ticks - at->total_ticks;

	if (!ticks && strcmp(row->timestamp, at->timestamp) == 0)
		return true;
	return at->live_pid && row->event == EVENT_LIVE && row->pid > at->live_pid && ticks >= 0 &&
	       ticks / row->cpus < US_PER_S / US_PER_TICK * 9 / 10;
}

static int place(struct position *at, struct part *part)
{
	struct row *row = &part->row;

	if (csv_reader_is_extended(part->reader)) {
		if (row->event == EVENT_START)
			at->sample = 0;
		else if (row->event == EVENT_END)
			return 0;
		else if (row->sample < at->sample)
			return out_of_order(part);
		else
			at->sample = row->sample;
		return 0;
	}
	if (!continues_sample(at, row)) {
		int err = begin_plain_sample(at, part);

		if (err)
			return err;
	}
	at->live_pid = row->event == EVENT_LIVE ? row->pid : 0;
	row->sample = at->sample;
	row->time_us = at->time_us;
	return 0;
}

static int open_part(struct part *part, const char *path)
{
	int err = csv_reader_open(&part->reader, path);

	if (err)
		return err;
	part->status = csv_reader_next(part->reader, &part->row);
	return part->status > 0 ? read_timestamp(part, &part->first) : part->status;
}

/* A shell lists rotated files newest first. */
static int compare_parts(const void *a, const void *b)
{
	const struct part *first = a, *second = b;
	int order = descending(second->first.unix_us, first->first.unix_us);

	return order ? order : descending(second->row.total_ticks, first->row.total_ticks);
}

static int check_distinct(const struct part *parts, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (parts[i].status > 0 && compare_parts(&parts[i - 1], &parts[i]) == 0)
			return log_error(EINVAL, "%s and %s begin with the same sample",
					 lines_name(csv_reader_lines(parts[i - 1].reader)),
					 lines_name(csv_reader_lines(parts[i].reader)));
	return 0;
}

int replay(char *const *paths, size_t count, row_fn *take, void *context,
	   struct provenance *provenance)
{
	struct part *parts = xcalloc(count, sizeof(*parts));
	struct position position = { .total_ticks = -1 };
	int err = 0;

	*provenance = (struct provenance){ 0 };
	for (size_t i = 0; i < count && !err; i++)
		err = open_part(&parts[i], paths[i]);
	if (!err) {
		qsort(parts, count, sizeof(*parts), compare_parts);
		err = check_distinct(parts, count);
	}
	for (struct part *part = parts; part < parts + count && !err; part++) {
		if (part->status > 0 && !position.sample)
			provenance->zone_us = part->first.zone_us;
		provenance->plain |= !csv_reader_is_extended(part->reader);
		while (part->status > 0 && !err) {
			provenance->plain |= !csv_reader_is_extended(part->reader);
			err = place(&position, part);
			if (!err)
				err = take(context, &part->row);
			if (!err)
				part->status = csv_reader_next(part->reader, &part->row);
		}
		err = err ? err : part->status;
		provenance->torn |= csv_reader_was_torn(part->reader);
	}
	for (size_t i = 0; i < count; i++)
		csv_reader_close(parts[i].reader);
	free(parts);
	return err;
}
