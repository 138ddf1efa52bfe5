// SPDX-License-Identifier: MIT
#include "pipeline/range_cursor.h"

void range_cursor_init(struct range_cursor *cursor, struct time_range range)
{
	*cursor = (struct range_cursor){ .range = range, .sample_us = UNKNOWN };
}

void range_cursor_begin_sample(struct range_cursor *cursor, const struct sample *sample)
{
	cursor->sample = sample;
	cursor->reached_us = cursor->latest_us;
	cursor->sample_us = UNKNOWN;
	cursor->has_lead_in &= !sample->new_run;
}

static int64_t exit_delay_us(const struct range_cursor *cursor)
{
	return cursor->sample->measured & HAS_STACKS ? MAX_EXIT_DELAY_US : US_PER_S;
}

static int64_t moment_of(struct range_cursor *cursor, const struct row *row)
{
	if (row_is_event(row))
		return MAX(row->time_us, cursor->reached_us - exit_delay_us(cursor));
	if (!row_is_of_sample(row))
		return row->time_us;
	/*
	 * A sample covers the interval before it, so one exactly on a boundary belongs to the
	 * earlier time range. Without Time, it was taken at some point after its whole second
	 * began.
	 */
	if (!known(cursor->sample_us))
		cursor->sample_us = row->time_us - (cursor->sample->measured & HAS_TIMES ? 1 : 0);
	return cursor->sample_us;
}

static void note_lead_in(struct range_cursor *cursor, const struct row *row)
{
	struct lead_in *lead_in = &cursor->lead_in;

	if (!cursor->has_lead_in) {
		*lead_in = (struct lead_in){ .sample_us = UNKNOWN };
		cursor->has_lead_in = true;
	}
	lead_in->sample = MAX(lead_in->sample, row->sample);
	lead_in->sample_us = MAX(lead_in->sample_us, row->time_us);
	lead_in->lost = MAX(lead_in->lost, row->lost);
	lead_in->has_head |= row->kind == ROW_START || row->kind == ROW_PART;
	lead_in->has_opening_row |= row_opens_sample(row);
}

enum side range_cursor_add(struct range_cursor *cursor, const struct row *row)
{
	const struct time_range *range = &cursor->range;
	int64_t moment_us;

	if (!range_is_set(range))
		return SIDE_WITHIN;
	moment_us = moment_of(cursor, row);
	cursor->latest_us = MAX(cursor->latest_us, row->time_us);
	if (range->until_us && moment_us >= range->until_us)
		return SIDE_AFTER;
	if (moment_us >= range->since_us)
		return SIDE_WITHIN;
	note_lead_in(cursor, row);
	return SIDE_BEFORE;
}

const struct lead_in *range_cursor_lead_in(const struct range_cursor *cursor)
{
	return cursor->has_lead_in ? &cursor->lead_in : NULL;
}

bool range_cursor_is_past(const struct range_cursor *cursor)
{
	return cursor->range.until_us && cursor->sample_us >= cursor->range.until_us;
}

bool range_cursor_is_over(const struct range_cursor *cursor)
{
	return cursor->range.until_us && cursor->sample &&
	       cursor->reached_us - exit_delay_us(cursor) >= cursor->range.until_us;
}
