/* SPDX-License-Identifier: MIT */
/*
 * Says of each row in turn whether it belongs to a stretch. Every row has one moment, so two
 * stretches that meet share no row and miss none. A live row goes with its sample, and an exit with
 * the death, though its row can come some samples later.
 */
#pragma once

#include "model/source.h"

/* An exit row waits up to 5 s for its stack. One that is later still counts when it comes. */
#define MAX_EXIT_DELAY_US (6 * US_PER_S)

/*
 * How long before a stretch the reading must begin, to have a row of every process that is alive.
 */
#define LEAD_IN_US (30 * US_PER_S)

enum side {
	SIDE_BEFORE,
	SIDE_WITHIN,
	SIDE_AFTER,
};

/* What a run's rows before the range leave to count from. */
struct lead_in {
	int64_t sample;
	int64_t sample_us;
	int64_t lost;
	bool has_head;	      /* a start or part row, which says what the run leaves out */
	bool has_opening_row; /* of a sample; the first two formats have none */
};

struct range_cursor {
	struct time_range range;
	int64_t reached_us; /* by the rows of the samples before this one */

	/* The rest is range_cursor.c's own. */
	const struct sample *sample;
	int64_t latest_us;
	int64_t sample_us; /* UNKNOWN until this sample has had a machine or live row */
	bool has_lead_in;
	struct lead_in lead_in;
};

void range_cursor_init(struct range_cursor *cursor, struct time_range range);
void range_cursor_begin_sample(struct range_cursor *cursor, const struct sample *sample);
enum side range_cursor_add(struct range_cursor *cursor, const struct row *row);

/* NULL if the run had no row before the stretch. */
const struct lead_in *range_cursor_lead_in(const struct range_cursor *cursor);

/* Whether this sample was taken after the stretch. */
bool range_cursor_is_past(const struct range_cursor *cursor);

/* Whether the samples before this one have reached so far that no row of the stretch can follow. */
bool range_cursor_is_over(const struct range_cursor *cursor);
