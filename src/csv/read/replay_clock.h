/* SPDX-License-Identifier: MIT */
/*
 * The two clocks of a recording. Time runs steadily through a run; Timestamp follows the machine's
 * clock and time zone. This shifts the rows' times so that they also rise from one run to the next,
 * and records the wall clock's offset from them.
 */
#pragma once

#include "csv/read/timestamp.h"
#include "model/row_kinds.h"
#include "model/wall_clock.h"

/* Start it with only `wall` set. */
struct replay_clock {
	struct wall_clock *wall;
	int64_t shift_us;     /* added to this run's times */
	int64_t run_began_us; /* includes shift_us, as reached_us does */
	int64_t reached_us;
	bool offset_known; /* false at first in a run without a start row */

	/* When the Timestamp last changed */
	struct timestamp stamp;
	int64_t ticks;
};

/* Takes each row, with its Timestamp, and shifts its times. */
void replay_clock_add(struct replay_clock *clock, struct row *row, const struct timestamp *stamp,
		      bool new_run);
