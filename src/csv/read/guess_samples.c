// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include "csv/read/guess.h"
#include "model/wall_clock.h"

#define PID_LIMIT (1 << 22) /* the kernel's */

/* The original gossip sleeps whole seconds between samples, and seldom waits long between rows. */
#define ORIGINAL_INTERVAL_US (900 * INT64_C(1000))
#define LIKELY_ROW_GAP_US (250 * INT64_C(1000))
#define MIN_INTERVAL_US (3 * US_PER_TICK)

static bool is_in_sample(const struct sample_guess *guess, int64_t pid)
{
	pid %= PID_LIMIT;
	return guess->pid_bits && (guess->pid_bits[pid / 64] >> pid % 64 & 1);
}

static void add_to_sample(struct sample_guess *guess, int64_t pid)
{
	pid %= PID_LIMIT;
	if (!guess->pid_bits)
		guess->pid_bits = xcalloc(PID_LIMIT / 64, sizeof(*guess->pid_bits));
	guess->pid_bits[pid / 64] |= BIT(pid % 64);
	if (guess->pid_count == guess->pid_room) {
		guess->pid_room = 2 * guess->pid_room + 64;
		guess->pids = xreallocarray(guess->pids, guess->pid_room, sizeof(*guess->pids));
	}
	guess->pids[guess->pid_count++] = (uint32_t)pid;
}

static void empty_sample(struct sample_guess *guess)
{
	while (guess->pid_count)
		guess->pid_bits[guess->pids[--guess->pid_count] / 64] = 0;
}

/* The time from `ticks` to the row. The original gossip's tick count wraps at 32 bits. */
static int64_t elapsed_us(int64_t ticks, const struct row *row, int64_t by_stamps_us)
{
	int64_t wrapped_us;

	if (!known(ticks) || !known(row->total_ticks))
		return by_stamps_us;
	wrapped_us = ticks_to_us(row->total_ticks + TICKS_RANGE - ticks, row->cpus);
	if (ticks < TICKS_RANGE && imaxabs(wrapped_us - by_stamps_us) < MIN_CLOCK_STEP_US)
		return wrapped_us;
	return ticks_to_us(row->total_ticks - ticks, row->cpus);
}

/*
 * gossip-bpf gives all rows of a sample the same Total_CPU_Time and Timestamp. The original reads
 * them anew for each row, and goes through the PIDs in rising order.
 */
static bool continues_sample(struct sample_guess *guess, enum writer writer, const struct row *row,
			     int64_t stamp_us)
{
	bool live = row->kind == ROW_LIVE;
	int64_t gap_us;

	/* Samples that are taken back to back can have the same cells. */
	if (row->total_ticks == guess->ticks && stamp_us == guess->stamp_us)
		return !live || !is_in_sample(guess, row->pid);
	if (writer == WRITER_GOSSIP_BPF || !live || !guess->live_pid)
		return false;
	gap_us = elapsed_us(guess->ticks, row, stamp_us - guess->stamp_us);
	if (row->pid <= guess->live_pid || is_in_sample(guess, row->pid)) {
		guess->short_interval |= gap_us >= MIN_INTERVAL_US && gap_us < ORIGINAL_INTERVAL_US;
		return false;
	}
	if (!known(row->total_ticks))
		return gap_us >= 0 && gap_us <= US_PER_S;
	if (writer == WRITER_ORIGINAL)
		return gap_us >= 0 && gap_us < ORIGINAL_INTERVAL_US;
	return gap_us >= 0 && gap_us < LIKELY_ROW_GAP_US && !guess->short_interval;
}

/*
 * Total_CPU_Time has fallen. If the Timestamp fell just as far, this is an earlier sample of the
 * same boot, and the rows have been sorted. The exception is a machine whose clock starts at the
 * same time at every boot, which shows in PID 1 heading a sample again.
 */
static enum boundary boundary_when_ticks_fall(const struct sample_guess *guess,
					      const struct row *row, int64_t by_ticks_us,
					      int64_t by_stamps_us)
{
	bool same_boot =
		imaxabs(by_stamps_us - by_ticks_us) <= MIN_CLOCK_STEP_US - by_ticks_us / 20;

	if (by_stamps_us < 0 && same_boot)
		return row->pid == 1 && guess->first_pid == 1 && guess->samples_in_run > 1
			       ? NEXT_RUN
			       : OUT_OF_ORDER;
	/* The ticks also fall a little when a CPU goes offline. */
	if (by_stamps_us < 0 || row->total_ticks < guess->began_ticks / 2 ||
	    ticks_to_us(row->total_ticks, row->cpus) < by_stamps_us)
		return NEXT_RUN;
	return NEXT_SAMPLE;
}

/*
 * The Timestamp gives the second, and the ticks give the time within it. If the two diverge widely,
 * the clock has been set. Like the Time column, time_us does not follow such a step.
 */
static void advance_time(struct sample_guess *guess, int64_t by_ticks_us, int64_t stamp_us)
{
	int64_t expected_us = guess->time_us + MAX(by_ticks_us, 0);
	int64_t ahead_us = stamp_us - guess->stepped_us - expected_us;

	if (ahead_us <= -MIN_CLOCK_STEP_US ||
	    (by_ticks_us > 0 && ahead_us > 60 * US_PER_S + 10 * by_ticks_us))
		guess->stepped_us += floor_to(ahead_us, US_PER_S) + US_PER_S;
	stamp_us -= guess->stepped_us;
	guess->time_us = MIN(MAX(expected_us, stamp_us), stamp_us + US_PER_S - 1);
}

static enum boundary begin_sample(struct sample_guess *guess, const struct row *row,
				  int64_t stamp_us)
{
	int64_t by_stamps_us = stamp_us - guess->began_stamp_us;
	int64_t by_ticks_us = elapsed_us(guess->began_ticks, row, by_stamps_us);
	enum boundary boundary = guess->samples_in_run ? NEXT_SAMPLE : NEXT_RUN;

	if (guess->samples_in_run && by_ticks_us < 0)
		boundary = boundary_when_ticks_fall(guess, row, by_ticks_us, by_stamps_us);
	if (boundary == NEXT_RUN) {
		guess->samples_in_run = guess->stepped_us = 0;
		guess->first_pid = row->pid;
		guess->time_us = stamp_us;
	} else {
		advance_time(guess, by_ticks_us, stamp_us);
	}
	guess->samples_in_run++;
	guess->began_ticks = row->total_ticks;
	guess->began_stamp_us = stamp_us;
	empty_sample(guess);
	return boundary;
}

enum boundary guess_sample(struct sample_guess *guess, enum writer writer, struct row *row,
			   const struct timestamp *stamp)
{
	enum boundary boundary = SAME_SAMPLE;

	if (!guess->samples_in_run || !continues_sample(guess, writer, row, stamp->unix_us))
		boundary = begin_sample(guess, row, stamp->unix_us);
	guess->ticks = row->total_ticks;
	guess->stamp_us = stamp->unix_us;
	guess->live_pid = row->kind == ROW_LIVE ? row->pid : 0;
	if (row->kind == ROW_LIVE)
		add_to_sample(guess, row->pid);
	row->sample = guess->samples_in_run;
	row->time_us = guess->time_us;
	return boundary;
}

void sample_guess_skip(struct sample_guess *guess, const struct row *row,
		       const struct timestamp *stamp)
{
	guess->began_ticks = row->total_ticks;
	guess->began_stamp_us = stamp->unix_us;
	guess->time_us = stamp->unix_us - guess->stepped_us;
	guess->live_pid = 0;
}

void sample_guess_reset(struct sample_guess *guess)
{
	free(guess->pids);
	free(guess->pid_bits);
	*guess = (struct sample_guess){ 0 };
}
