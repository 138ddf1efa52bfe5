// SPDX-License-Identifier: MIT
#include "collect/schedule.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/clock.h"
#include "base/log.h"
#include "model/wall_clock.h"

#define PUNCTUAL_NS (100 * NS_PER_MS)
#define TICK_WAIT_US 2000
#define TICK_WAITS 15

static void arm_timer(const struct schedule *schedule, int64_t at_ns)
{
	const struct itimerspec when = { .it_value = to_timespec(at_ns) };

	timerfd_settime(schedule->timer_fd, TFD_TIMER_ABSTIME, &when, NULL);
}

void schedule_wake_now(const struct schedule *schedule)
{
	arm_timer(schedule, boot_ns());
}

int schedule_start(struct schedule *schedule, int64_t interval_ns)
{
	*schedule = (struct schedule){
		.timer_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC),
		.interval_ns = interval_ns,
		.just_skipped = true,
	};
	if (schedule->timer_fd < 0)
		return log_errno(errno, "cannot create a timer");
	schedule_wake_now(schedule);
	return 0;
}

void schedule_stop(struct schedule *schedule)
{
	if (schedule->timer_fd > 0)
		close(schedule->timer_fd);
	buffer_free(&schedule->stat);
}

void schedule_advance(struct schedule *schedule)
{
	int64_t missed;

	if (!schedule->interval_ns)
		return;
	missed = (boot_ns() - schedule->slot_ns) / schedule->interval_ns;
	schedule->skipped += missed;
	schedule->slot_ns += (missed + 1) * schedule->interval_ns;
	arm_timer(schedule, schedule->slot_ns);
}

bool schedule_is_due(struct schedule *schedule)
{
	int64_t late_ns = boot_ns() - schedule->slot_ns;

	/* Skip a sample over half an interval late, but never two in a row on a busy machine. */
	schedule->just_skipped = schedule->interval_ns && late_ns > schedule->interval_ns / 2 &&
				 !schedule->just_skipped;
	if (schedule->just_skipped) {
		schedule->skipped++;
		schedule_advance(schedule);
	}
	return !schedule->just_skipped;
}

/*
 * /proc/stat counts an offline CPU's idle time in another way, so its total can fall. The count
 * then goes on from where the time that has passed would have brought it.
 */
static void keep_ticks_rising(struct schedule *schedule, struct machine_stat *machine)
{
	int64_t now_ns = boot_ns(), ticks = machine->total_ticks + schedule->ticks_made_up;

	if (ticks < schedule->ticks)
		ticks = schedule->ticks +
			(now_ns - schedule->ticks_ns) * machine->cpus_online / NS_PER_TICK;
	schedule->ticks_made_up = ticks - machine->total_ticks;
	schedule->ticks = machine->total_ticks = ticks;
	schedule->ticks_ns = now_ns;
}

static int read_machine(struct schedule *schedule, struct machine_stat *machine)
{
	int err, waits = 0;

	do
		err = buffer_read_file(&schedule->stat, "/proc/stat");
	while (blocking_waits_for_memory(err, &waits));
	if (!err)
		err = stat_parse_machine(schedule->stat.data, machine);
	if (err)
		return log_errno(-err, "cannot read /proc/stat");
	keep_ticks_rising(schedule, machine);
	return 0;
}

static void fill_stamp(struct stamp *stamp, const struct machine_stat *machine, time_t second)
{
	struct tm local = { 0 };

	tzset(); /* localtime_r() alone would not notice a new /etc/localtime */
	localtime_r(&second, &local);
	stamp->total_ticks = machine->total_ticks;
	stamp->cpus = machine->cpus_online;
	stamp->zone_us = local.tm_gmtoff * US_PER_S;
	strftime(stamp->timestamp, sizeof(stamp->timestamp), TIMESTAMP_FORMAT, &local);
}

int schedule_stamp_now(struct schedule *schedule, struct stamp *stamp)
{
	struct machine_stat machine = { 0 };
	int err = read_machine(schedule, &machine);

	fill_stamp(stamp, &machine, clock_ns(CLOCK_REALTIME) / NS_PER_S);
	return err;
}

static int64_t zone_us_at(time_t second)
{
	struct tm local = { 0 };

	localtime_r(&second, &local);
	return local.tm_gmtoff * US_PER_S;
}

int64_t schedule_stamp_zone_change(const struct schedule *schedule, int64_t old_zone_us,
				   int64_t since_us, struct stamp *stamp)
{
	time_t before = since_us / US_PER_S, after = clock_ns(CLOCK_REALTIME) / NS_PER_S;

	if (zone_us_at(before) != old_zone_us || zone_us_at(after) == old_zone_us)
		return UNKNOWN;
	while (after - before > 1) {
		time_t middle = before + (after - before) / 2;

		*(zone_us_at(middle) == old_zone_us ? &before : &after) = middle;
	}
	fill_stamp(stamp, &schedule->machine, after);
	return after * US_PER_S;
}

/* At intervals of a second or more, the Timestamp alone tells samples apart. */
static time_t second_of_sample(struct schedule *schedule, enum sample_kind kind)
{
	int64_t wall_ns = clock_ns(CLOCK_REALTIME), late_ns = boot_ns() - schedule->slot_ns;
	time_t second;

	/* The slot's own time, so that jitter near a second's edge skips and repeats none. */
	if (kind == SAMPLE_SCHEDULED && schedule->interval_ns && late_ns < PUNCTUAL_NS)
		wall_ns -= late_ns;
	second = wall_ns / NS_PER_S;
	if (kind != SAMPLE_EXTRA) {
		if (schedule->interval_ns >= NS_PER_S && second == schedule->stamped_second)
			second++;
		schedule->stamped_second = second;
	}
	return second;
}

int schedule_begin_sample(struct schedule *schedule, enum sample_kind kind)
{
	/* Only samples asked for less than a tick apart may share a Total_CPU_Time. */
	bool distinct = kind != SAMPLE_SCHEDULED || schedule->interval_ns >= NS_PER_TICK;
	struct stamp *stamp = &schedule->stamp;
	struct machine_stat machine = { 0 };

	if (!stamp->number)
		schedule->slot_ns = boot_ns();

	for (int waits = 0;; waits++) {
		int err = read_machine(schedule, &machine);

		if (err)
			return err;
		if (!distinct || machine.total_ticks != stamp->total_ticks || waits == TICK_WAITS)
			break;
		usleep(TICK_WAIT_US);
	}
	stamp->number++;
	schedule->machine = machine;
	fill_stamp(stamp, &machine, second_of_sample(schedule, kind));
	return 0;
}
