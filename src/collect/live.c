// SPDX-License-Identifier: MIT
#include "collect/live.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/guard.h"
#include "base/log.h"
#include "collect/kernel_log.h"
#include "collect/resources/readers.h"
#include "model/wall_clock.h"

#define MIN_READ_TIMEOUT_NS (50 * NS_PER_MS)
#define MAX_READ_TIMEOUT_NS (250 * NS_PER_MS)
#define MAX_CLOCK_MARKS 8 /* between two samples; further ones replace the last */

enum wake_up {
	WAKE_TIMER,
	WAKE_BACKLOG,
	WAKE_CLOCK,
	WAKE_LOG,
	WAKE_REPORTS,
	WAKE_UPS,
};

struct mark {
	struct stamp stamp;
	int64_t time_us;
};

struct live {
	struct source source;
	struct collector *collector;
	struct schedule schedule;
	struct resource_readers *resources; /* NULL without HAS_MACHINE */
	struct kernel_log *log;		    /* or NULL */
	int64_t boot_unix_ns;		    /* fixed for the run, so that its times never jump */
	int64_t samples_left;
	enum end_reason end_reason;
	bool finishing;
	bool timing_out;
	bool over; /* the last sample has begun */

	int clock_fd;		      /* readable when the wall clock may have been set */
	int64_t stepped_boot_unix_ns; /* the Unix time of boot, as of the latest clock step */
	struct mark clock_marks[MAX_CLOCK_MARKS];
	size_t clock_mark_count;

	row_fn *take;
	void *context;
};

static int64_t unix_time_us(const struct live *live, int64_t since_boot_ns)
{
	return (live->boot_unix_ns + since_boot_ns) / NS_PER_US;
}

static int give_mark(const struct live *live, enum row_kind kind, const struct mark *mark,
		     row_fn *take, void *context)
{
	struct buffer boot_id = { 0 };
	struct utsname system;
	struct row row;
	int err;

	row_clear(&row);
	stamp_row(&mark->stamp, &row);
	row.kind = kind;
	row.time_us = mark->time_us;
	row.lost = collector_lost(live->collector);
	if (kind == ROW_START || kind == ROW_PART)
		row.measured = (int64_t)live->source.sample.measured;
	if (kind == ROW_PART || kind == ROW_END) {
		row.skipped_hooks = collector_skipped_hooks(live->collector);
		row.missed_checks = collector_missed_checks(live->collector, kind == ROW_END);
	}
	if (kind == ROW_END)
		row.end_reason = live->end_reason;
	if (live->log)
		kernel_log_fill_mark(live->log, &row);
	if (!uname(&system)) {
		row.kernel = system.release;
		row.host = system.nodename;
	}
	if (!buffer_read_file(&boot_id, "/proc/sys/kernel/random/boot_id")) {
		*strchrnul(boot_id.data, '\n') = '\0';
		row.boot_id = boot_id.data;
	}
	err = take(context, &row);
	buffer_free(&boot_id);
	return err;
}

static struct row row_of_sample(const struct live *live)
{
	struct row row;

	row_clear(&row);
	stamp_row(&live->schedule.stamp, &row);
	row.sample = live->schedule.stamp.number;
	row.time_us = live->source.sample.time_us;
	row.lost = collector_lost(live->collector);
	return row;
}

static int give_resource_rows(const struct live *live)
{
	struct resource_sample sample = { row_of_sample(live), &live->schedule.machine, live->take,
					  live->context };

	return resource_readers_read(live->resources, &sample);
}

static int give_cgroup_rows(const struct live *live)
{
	const struct row blank = row_of_sample(live);

	return collector_give_cgroup_rows(live->collector, &blank, live->take, live->context);
}

static int give_kernel_rows(const struct live *live, bool last)
{
	struct row row = row_of_sample(live);

	row.kind = ROW_KERNEL;
	return kernel_log_give_rows(live->log, &row, last, live->take, live->context);
}

static int mark_now(struct live *live, struct mark *mark)
{
	mark->time_us = unix_time_us(live, boot_ns());
	return schedule_stamp_now(&live->schedule, &mark->stamp);
}

int live_mark_part(struct live *live, row_fn *take, void *context)
{
	struct mark mark;
	int err;

	/* The start row is still to come, and will head the new file. */
	if (!live->schedule.stamp.number)
		return 0;
	err = mark_now(live, &mark);
	return err ? err : give_mark(live, ROW_PART, &mark, take, context);
}

/* Sets a timer that never expires, but that the kernel cancels whenever the wall clock is set. */
static int arm_clock_timer(const struct live *live)
{
	const struct itimerspec never = { .it_value = to_timespec(INT64_MAX) };

	return timerfd_settime(live->clock_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never,
			       NULL);
}

static struct mark *add_clock_mark(struct live *live)
{
	live->clock_mark_count = MIN(live->clock_mark_count + 1, MAX_CLOCK_MARKS);
	return &live->clock_marks[live->clock_mark_count - 1];
}

static int note_clock_step(struct live *live)
{
	struct mark *mark;
	int64_t step_ns;
	int err;

	/* This fails with ECANCELED, and arms the timer all the same. */
	arm_clock_timer(live);
	step_ns = clock_ns(CLOCK_REALTIME) - boot_ns() - live->stepped_boot_unix_ns;
	if (imaxabs(step_ns) < MIN_CLOCK_STEP_US * NS_PER_US)
		return 0;
	live->stepped_boot_unix_ns += step_ns;
	mark = add_clock_mark(live);
	err = mark_now(live, mark);
	wall_clock_step(&live->source.clock, mark->time_us, step_ns / NS_PER_US);
	return err;
}

/*
 * An exit's row has the Timestamp of a later sample. So that a reader gets its zone right, a mark
 * says when the zone changed. Returns that time.
 */
static int64_t note_zone_change(struct live *live, struct clock_setting old, int64_t previous_us)
{
	struct mark *mark = add_clock_mark(live);
	int64_t unix_us = schedule_stamp_zone_change(&live->schedule, old.zone_us,
						     previous_us + old.offset_us, &mark->stamp);

	if (known(unix_us))
		mark->time_us = MAX(unix_us - old.offset_us, previous_us);
	else
		*mark = (struct mark){ live->schedule.stamp, live->source.sample.time_us };
	return mark->time_us;
}

static int begin_sample(struct live *live, enum sample_kind kind)
{
	const struct stamp *stamp = &live->schedule.stamp;
	struct clock_setting setting = wall_clock_setting(&live->source.clock, INT64_MAX);
	struct sample *sample = &live->source.sample;
	int64_t previous_us = sample->time_us;
	int err = schedule_begin_sample(&live->schedule, kind);

	if (err)
		return err;
	if (kind == SAMPLE_SCHEDULED && known(live->samples_left))
		live->samples_left--;
	live->over = kind == SAMPLE_CLOSING || !live->samples_left;
	sample->time_us = unix_time_us(live, boot_ns());
	sample->cpus = stamp->cpus;
	sample->new_run = stamp->number == 1;
	sample->extra = kind == SAMPLE_EXTRA;
	setting.since_us = sample->new_run || stamp->zone_us == setting.zone_us
				   ? sample->time_us
				   : note_zone_change(live, setting, previous_us);
	setting.zone_us = stamp->zone_us;
	wall_clock_set(&live->source.clock, setting);
	return 1;
}

static int next_sample(struct source *source, bool may_skip)
{
	struct live *live = (struct live *)source;
	struct epoll_event events[WAKE_UPS];
	bool woken[WAKE_UPS] = { 0 }, extra;
	int err;

	if (live->over)
		return 0;
	for (int count = epoll_wait(source->ready_fd, events, WAKE_UPS, 0); count > 0;)
		woken[events[--count].data.u32] = true;
	err = woken[WAKE_CLOCK] ? note_clock_step(live) : 0;
	if (err)
		return err;
	extra = ((woken[WAKE_LOG] || woken[WAKE_REPORTS]) && kernel_log_read(live->log)) ||
		woken[WAKE_BACKLOG] || live->timing_out;
	if (live->finishing)
		return begin_sample(live, SAMPLE_CLOSING);
	if (woken[WAKE_TIMER] && schedule_is_due(&live->schedule))
		return begin_sample(live, SAMPLE_SCHEDULED);
	return extra ? begin_sample(live, SAMPLE_EXTRA) : -EAGAIN;
}

static int add_cause_to_row(void *context, const struct row *row)
{
	struct live *live = context;
	struct row explained;

	if (!live->log || row->cause != CAUSE_SIGNAL)
		return live->take(live->context, row);
	explained = *row;
	explained.cause = kernel_log_cause(live->log, row);
	return live->take(live->context, &explained);
}

static enum sample_rows rows_wanted(const struct live *live)
{
	if (live->over)
		return ALL_ROWS_AT_END;
	return live->source.may_leave_out ? CHANGED_ROWS : ALL_ROWS;
}

static int read_rows(struct source *source, row_fn *take, void *context)
{
	struct live *live = (struct live *)source;
	struct mark mark = { live->schedule.stamp,
			     unix_time_us(live, collector_began_ns(live->collector)) };
	int err = source->sample.new_run ? give_mark(live, ROW_START, &mark, take, context) : 0;

	for (size_t i = 0; i < live->clock_mark_count && !err; i++)
		err = give_mark(live, ROW_CLOCK, &live->clock_marks[i], take, context);
	live->clock_mark_count = 0;
	if (!err && live->timing_out)
		err = give_mark(live, ROW_TIMEOUT,
				&(struct mark){ mark.stamp, source->sample.time_us }, take,
				context);
	live->timing_out = false;
	live->take = take;
	live->context = context;
	if (!err && live->resources)
		err = give_resource_rows(live);
	/* Before the processes: after a kernel error, the rest of the sample may never finish. */
	if (!err && live->log)
		err = give_kernel_rows(live, false);
	if (!err)
		err = collector_sample(live->collector, &mark.stamp, rows_wanted(live),
				       add_cause_to_row, live);
	if (!err)
		err = give_cgroup_rows(live);
	if (!err && live->log && live->over)
		err = give_kernel_rows(live, true);
	source->sample.lost = collector_lost(live->collector);
	source->sample.left_out = collector_left_out(live->collector);
	source->sample.unreadable = collector_unreadable(live->collector);
	mark.time_us = unix_time_us(live, collector_ended_ns(live->collector));
	if (!err && live->over)
		err = give_mark(live, ROW_END, &mark, take, context);
	if (live->over)
		schedule_wake_now(&live->schedule);
	else if (!source->sample.extra)
		schedule_advance(&live->schedule);
	return err;
}

static int64_t read_pss(struct source *source, const struct process_key *key)
{
	return collector_read_pss(((struct live *)source)->collector, key);
}

static void repeat(struct source *source, int64_t pid)
{
	collector_repeat(((struct live *)source)->collector, pid);
}

static void close_live(struct source *source)
{
	struct live *live = (struct live *)source;

	kernel_log_close(live->log);
	collector_close(live->collector);
	schedule_stop(&live->schedule);
	if (live->clock_fd >= 0)
		close(live->clock_fd);
	resource_readers_close(live->resources);
	if (source->ready_fd >= 0)
		close(source->ready_fd);
	free(live);
}

static int watch_wake_ups(struct live *live)
{
	const int fds[WAKE_UPS] = {
		[WAKE_TIMER] = live->schedule.timer_fd,
		[WAKE_BACKLOG] = collector_backlog_fd(live->collector),
		[WAKE_CLOCK] = live->clock_fd,
		[WAKE_LOG] = kernel_log_fd(live->log),
		[WAKE_REPORTS] = kernel_log_timer_fd(live->log),
	};

	live->source.ready_fd = epoll_create1(EPOLL_CLOEXEC);
	for (uint32_t i = 0; i < WAKE_UPS; i++) {
		struct epoll_event event = { .events = EPOLLIN, .data.u32 = i };

		if (live->source.ready_fd < 0 ||
		    (fds[i] >= 0 &&
		     epoll_ctl(live->source.ready_fd, EPOLL_CTL_ADD, fds[i], &event)))
			return log_errno(errno, "cannot wait for samples");
	}
	return 0;
}

int live_open(struct live **result, const struct live_config *config)
{
	static const struct source_ops ops = { .next = next_sample,
					       .read_rows = read_rows,
					       .read_pss = read_pss,
					       .close = close_live,
					       .repeat = repeat };
	struct collector_config collector = config->collector;
	struct live *live = xcalloc(1, sizeof(*live));
	int err = 0;

	live->source = (struct source){ .ops = &ops, .ready_fd = -1 };
	live->samples_left = config->samples;
	live->over = config->samples == 0;
	live->boot_unix_ns = live->stepped_boot_unix_ns = clock_ns(CLOCK_REALTIME) - boot_ns();
	/* Half an interval, so that a process that gets stuck costs no sample. */
	if (config->interval_ns)
		guard_set_patience(MIN(MAX(config->interval_ns / 2, MIN_READ_TIMEOUT_NS),
				       MAX_READ_TIMEOUT_NS));
	live->clock_fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
	if (live->clock_fd < 0 || arm_clock_timer(live))
		err = log_errno(errno, "cannot create a timer");
	/* Before collector_open(), which gives up CAP_SYSLOG. */
	if (config->kernel_log)
		live->log = kernel_log_open(live->boot_unix_ns);
	collector.interval_ns = config->interval_ns;
	collector.memory.single_look = config->samples == 1;
	if (!err)
		err = collector_open(&live->collector, &collector, live->boot_unix_ns);
	if (!err && live->log)
		err = kernel_log_start(live->log, live->collector);
	if (!err)
		err = schedule_start(&live->schedule, config->interval_ns);
	if (!err)
		err = watch_wake_ups(live);
	if (err) {
		source_close(&live->source);
		return err;
	}
	live->source.sample.measured = collector_measured(live->collector);
	live->source.sample.measured |= backend_in_pid_namespace() ? IN_PID_NAMESPACE : 0;
	live->source.sample.measured |= live->log ? kernel_log_measured(live->log) : 0;
	if (collector.resources) {
		live->resources = resource_readers_open();
		live->source.sample.measured |= HAS_MACHINE | HAS_RESOURCES;
	}
	live->source.sample.lost = collector_lost(live->collector);
	*result = live;
	return 0;
}

struct source *live_source(struct live *live)
{
	return live ? &live->source : NULL;
}

void live_finish(struct live *live, enum end_reason reason)
{
	live->finishing = true;
	live->end_reason = reason;
	schedule_wake_now(&live->schedule);
}

void live_time_out(struct live *live)
{
	live->timing_out = true;
	collector_time_out(live->collector);
	schedule_wake_now(&live->schedule);
}

bool live_is_over(const struct live *live)
{
	return live->over;
}

struct collector *live_collector(const struct live *live)
{
	return live->collector;
}

int64_t live_skipped_slots(const struct live *live)
{
	return live->schedule.skipped;
}
