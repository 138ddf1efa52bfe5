// SPDX-License-Identifier: MIT
#include "csv/read/replay_clock.h"

#include <inttypes.h>

#define MAX_SHIFT_US (INT64_C(1) << 53)
#define ZONE_CHANGE_GRID_US (900 * US_PER_S) /* summer time begins and ends on a quarter hour */

static void begin_run(struct replay_clock *clock, const struct row *row,
		      const struct timestamp *stamp)
{
	/* The new run's Time has the earlier runs' steps in it, and those took no time. */
	int64_t stepped_us = wall_clock_setting(clock->wall, INT64_MAX).offset_us;

	clock->shift_us =
		clock->wall->count ? MAX(clock->reached_us + 1 - row->time_us, -stepped_us) : 0;
	clock->shift_us = MIN(MAX(clock->shift_us, -MAX_SHIFT_US), MAX_SHIFT_US);
	clock->run_began_us = row->time_us + clock->shift_us;
	clock->offset_known = row->kind == ROW_START;
	clock->stamp = *stamp;
	clock->ticks = row->total_ticks;
	wall_clock_set(clock->wall, (struct clock_setting){ clock->run_began_us, -clock->shift_us,
							    stamp->zone_us });
}

/* The Time of a death or of a kernel's report can be a whole interval before its Timestamp. */
static bool has_time_of_sample(const struct row *row)
{
	return !row_is_notice(row) && (row->kind != ROW_EXIT || !known(row->start_us));
}

/* How far the Timestamp is ahead of what the row's Time would make it, in whole seconds. */
static int64_t stamp_ahead_us(const struct replay_clock *clock, const struct row *row,
			      const struct timestamp *stamp)
{
	int64_t offset_us = wall_clock_setting(clock->wall, INT64_MAX).offset_us;

	return stamp->unix_us - floor_to(row->time_us + offset_us, US_PER_S);
}

/* Finds the wall clock's offset in a run without a start row: a missing part may hold a step. */
static void find_offset(struct replay_clock *clock, const struct row *row,
			const struct timestamp *stamp)
{
	struct clock_setting setting = wall_clock_setting(clock->wall, INT64_MAX);
	int64_t ahead_us = stamp_ahead_us(clock, row, stamp);

	clock->offset_known = true;
	if (imaxabs(ahead_us) <= MIN_CLOCK_STEP_US)
		return;
	setting.since_us = clock->run_began_us;
	setting.offset_us += ahead_us;
	wall_clock_set(clock->wall, setting);
}

/*
 * A clock row says exactly when the clock was set. Without one, a step shows as a Timestamp that
 * has diverged both from Time and from the machine's ticks. Either alone is no proof: a stall
 * delays Time, and the ticks stop while the machine is suspended.
 */
static void find_step(struct replay_clock *clock, const struct row *row,
		      const struct timestamp *stamp)
{
	int64_t by_time_us = stamp_ahead_us(clock, row, stamp), elapsed_us, by_ticks_us;

	if (row->kind == ROW_CLOCK) {
		if (imaxabs(by_time_us) >= MIN_CLOCK_STEP_US)
			wall_clock_step(clock->wall, row->time_us, by_time_us);
		return;
	}
	if (imaxabs(by_time_us) <= MIN_CLOCK_STEP_US || !known(row->total_ticks) ||
	    !known(clock->ticks))
		return;
	elapsed_us = MAX(ticks_to_us(row->total_ticks - clock->ticks, row->cpus), 0);
	by_ticks_us = floor_to(stamp->unix_us - clock->stamp.unix_us - elapsed_us + US_PER_S / 2,
			       US_PER_S);
	if (has_time_of_sample(row) && imaxabs(by_ticks_us) > MIN_CLOCK_STEP_US)
		wall_clock_step(clock->wall, clock->reached_us + 1, by_time_us);
	else if (imaxabs(by_ticks_us) > MIN_CLOCK_STEP_US + elapsed_us / 10)
		wall_clock_step(clock->wall, clock->reached_us + 1,
				by_time_us > 0 ? MIN(by_ticks_us, by_time_us) : by_time_us);
}

/* A clock row has the very time. Format 5 and earlier have none for this. */
static void change_zone(struct replay_clock *clock, const struct row *row,
			const struct timestamp *stamp)
{
	struct clock_setting setting = wall_clock_setting(clock->wall, INT64_MAX);

	setting.since_us = MAX(floor_to(stamp->unix_us, ZONE_CHANGE_GRID_US) - setting.offset_us,
			       clock->reached_us + 1);
	if (row->kind == ROW_CLOCK)
		setting.since_us = row->time_us;
	setting.zone_us = stamp->zone_us;
	wall_clock_set(clock->wall, setting);
}

void replay_clock_add(struct replay_clock *clock, struct row *row, const struct timestamp *stamp,
		      bool new_run)
{
	/* A Timestamp that was saved without its zone cannot be compared with a Unix time. */
	bool comparable = stamp->has_zone || (row_is_process(row) && !known(row->start_us));
	bool changed;

	if (new_run)
		begin_run(clock, row, stamp);
	row->time_us += clock->shift_us;
	if (known(row->start_us))
		row->start_us += clock->shift_us;

	changed = stamp->unix_us != clock->stamp.unix_us;
	if (comparable && !clock->offset_known && has_time_of_sample(row))
		find_offset(clock, row, stamp);
	else if (comparable && (changed || row->kind == ROW_CLOCK))
		find_step(clock, row, stamp);
	if (stamp->zone_us != clock->stamp.zone_us)
		change_zone(clock, row, stamp);
	if (changed)
		clock->ticks = row->total_ticks;
	clock->stamp = *stamp;
	clock->reached_us = MAX(clock->reached_us, row->time_us);
}
