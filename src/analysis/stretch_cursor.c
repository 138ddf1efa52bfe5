// SPDX-License-Identifier: MIT
#include "analysis/stretch_cursor.h"

void stretch_cursor_init(struct stretch_cursor *cursor, struct stretch stretch)
{
	*cursor = (struct stretch_cursor){ .stretch = stretch, .sample_us = UNKNOWN };
}

void stretch_cursor_begin_sample(struct stretch_cursor *cursor, const struct sample *sample)
{
	cursor->sample = sample;
	cursor->reached_us = cursor->latest_us;
	cursor->sample_us = UNKNOWN;
	cursor->has_lead_in &= !sample->new_run;
}

static int64_t exit_delay_us(const struct stretch_cursor *cursor)
{
	return cursor->sample->measured & HAS_STACKS ? MAX_EXIT_DELAY_US : US_PER_S;
}

static int64_t moment_of(struct stretch_cursor *cursor, const struct row *row)
{
	if (row->event == EVENT_EXIT || row->event == EVENT_KERNEL)
		return MAX(row->time_us, cursor->reached_us - exit_delay_us(cursor));
	if (!row_is_of_sample(row))
		return row->time_us;
	/*
	 * A sample tells of the interval that leads up to it, so one at the very border is of the
	 * earlier stretch. Without Time, it was taken at some point after its whole second began.
	 */
	if (!known(cursor->sample_us))
		cursor->sample_us = row->time_us - (cursor->sample->measured & HAS_TIMES ? 1 : 0);
	return cursor->sample_us;
}

static void note_lead_in(struct stretch_cursor *cursor, const struct row *row)
{
	struct lead_in *lead_in = &cursor->lead_in;

	if (!cursor->has_lead_in) {
		*lead_in = (struct lead_in){ .sample_us = UNKNOWN };
		row_clear(&lead_in->machine);
		cursor->has_lead_in = true;
	}
	lead_in->sample = MAX(lead_in->sample, row->sample);
	lead_in->sample_us = MAX(lead_in->sample_us, row->time_us);
	lead_in->lost = MAX(lead_in->lost, row->lost);
	lead_in->has_head |= row->event == EVENT_START || row->event == EVENT_PART;
	if (row->event != EVENT_MACHINE)
		return;
	lead_in->machine.event = row->event;
	lead_in->machine.time_us = row->time_us;
	lead_in->machine.machine = row->machine;
}

enum side stretch_cursor_add(struct stretch_cursor *cursor, const struct row *row)
{
	const struct stretch *stretch = &cursor->stretch;
	int64_t moment_us;

	if (!stretch_is_set(stretch))
		return SIDE_WITHIN;
	moment_us = moment_of(cursor, row);
	cursor->latest_us = MAX(cursor->latest_us, row->time_us);
	if (stretch->until_us && moment_us >= stretch->until_us)
		return SIDE_AFTER;
	if (moment_us >= stretch->since_us)
		return SIDE_WITHIN;
	note_lead_in(cursor, row);
	return SIDE_BEFORE;
}

const struct lead_in *stretch_cursor_lead_in(const struct stretch_cursor *cursor)
{
	return cursor->has_lead_in ? &cursor->lead_in : NULL;
}

bool stretch_cursor_is_past(const struct stretch_cursor *cursor)
{
	return cursor->stretch.until_us && cursor->sample_us >= cursor->stretch.until_us;
}

bool stretch_cursor_is_over(const struct stretch_cursor *cursor)
{
	return cursor->stretch.until_us && cursor->sample &&
	       cursor->reached_us - exit_delay_us(cursor) >= cursor->stretch.until_us;
}
