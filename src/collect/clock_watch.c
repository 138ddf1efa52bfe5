// SPDX-License-Identifier: MIT
#include "collect/clock_watch.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "model/wall_clock.h"

/* A timer that never runs out, but that the kernel cancels whenever the clock is set. */
static int arm(const struct clock_watch *watch)
{
	const struct itimerspec never = { .it_value = to_timespec(INT64_MAX) };

	return timerfd_settime(watch->fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never,
			       NULL);
}

int clock_watch_start(struct clock_watch *watch, int64_t boot_unix_ns)
{
	*watch = (struct clock_watch){ timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK),
				       boot_unix_ns };
	return watch->fd < 0 || arm(watch) ? log_errno(errno, "cannot create a timer") : 0;
}

void clock_watch_stop(struct clock_watch *watch)
{
	if (watch->fd >= 0)
		close(watch->fd);
}

int64_t clock_watch_read(struct clock_watch *watch)
{
	int64_t step_ns;

	/* This fails with ECANCELED, and arms the timer all the same. */
	arm(watch);
	step_ns = clock_ns(CLOCK_REALTIME) - boot_ns() - watch->boot_unix_ns;
	if (imaxabs(step_ns) < MIN_CLOCK_STEP_US * NS_PER_US)
		return 0;
	watch->boot_unix_ns += step_ns;
	return step_ns;
}
