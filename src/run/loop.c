// SPDX-License-Identifier: MIT
#include "run/loop.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"

int loop_take_signal(struct loop *loop)
{
	struct signalfd_siginfo info;

	if (read(loop->signal_fd, &info, sizeof(info)) < 0)
		return log_errno(errno, "cannot read a signal");
	return loop->on_signal(loop->context, &info);
}

static int take_sample(struct loop *loop)
{
	int64_t began_ns = boot_ns();
	int got = feed_next(loop->feed);

	loop->over = !got;
	if (got <= 0)
		return got == -EAGAIN ? 0 : got;
	got = loop->on_sample(loop->context);
	loop->busy_ns = boot_ns() - began_ns;
	return got;
}

static int wait_and_act(struct loop *loop)
{
	int ready_fd = loop->feed->source->ready_fd, err = 0;
	struct pollfd waits[] = {
		{ .fd = loop->signal_fd, .events = POLLIN },
		{ .fd = loop->input_fd, .events = POLLIN },
		{ .fd = ready_fd, .events = POLLIN },
	};

	if (poll(waits, ARRAY_SIZE(waits), ready_fd < 0 ? 0 : -1) < 0)
		return errno == EINTR ? 0 : log_errno(errno, "cannot wait for the next sample");
	if (waits[0].revents)
		err = loop_take_signal(loop);
	else if (waits[1].revents)
		err = loop->on_input(loop->context);
	if (!err && !loop->over && (waits[2].revents || ready_fd < 0))
		err = take_sample(loop);
	return err;
}

int loop_run(struct loop *loop)
{
	int err = 0;

	while (!err && !loop->over)
		err = wait_and_act(loop);
	loop->over = true;
	return err;
}
