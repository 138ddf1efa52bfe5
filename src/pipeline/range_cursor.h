/* SPDX-License-Identifier: MIT */
/*
 * Decides whether each row is before, within or after a time range. A row has one time for this, so
 * adjacent ranges share no row and miss none. A live row has the time of its sample, and an exit
 * row that of the death, though the row can come some samples later.
 */
#pragma once

#include "model/source.h"

/* An exit row waits up to 5 s for its stack. One that is later still counts when it comes. */
#define MAX_EXIT_DELAY_US (6 * US_PER_S)

/* Reading begins this long before a time range, so as to see a row of every live process. */
#define LEAD_IN_US (30 * US_PER_S)

enum side {
	SIDE_BEFORE,
	SIDE_WITHIN,
	SIDE_AFTER,
};

/* The state of a run at its last row before the time range. */
struct lead_in {
	int64_t sample;
	int64_t sample_us;
	int64_t lost;
	bool has_head;	      /* a start or part row, which says what the run leaves out */
	bool has_opening_row; /* a row that opens a sample; formats 1 and 2 have none */
};

struct range_cursor {
	struct time_range range;
	int64_t reached_us; /* the latest time in the samples before this one */

	/* Private to range_cursor.c */
	const struct sample *sample;
	int64_t latest_us;
	int64_t sample_us; /* UNKNOWN until this sample has had a machine or live row */
	bool has_lead_in;
	struct lead_in lead_in;
};

void range_cursor_init(struct range_cursor *cursor, struct time_range range);
void range_cursor_begin_sample(struct range_cursor *cursor, const struct sample *sample);
enum side range_cursor_add(struct range_cursor *cursor, const struct row *row);

/* NULL if the run had no row before the time range. */
const struct lead_in *range_cursor_lead_in(const struct range_cursor *cursor);

/* Whether this sample was taken after the time range. */
bool range_cursor_is_past(const struct range_cursor *cursor);

/* Whether the earlier samples are so far past the time range that no row within it can follow. */
bool range_cursor_is_over(const struct range_cursor *cursor);
