// SPDX-License-Identifier: MIT
#include "commands/loop.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/clock.h"
#include "base/log.h"

/* Returns whether the program is to end. */
static bool take_signals(void *context)
{
	struct loop *loop = context;
	struct signalfd_siginfo infos[16];
	ssize_t got = read(loop->signal_fd, infos, sizeof(infos));

	for (ssize_t i = 0; i < got / (ssize_t)sizeof(*infos); i++)
		loop->on_signal(loop->context, &infos[i]);
	loop->signalled |= got > 0;
	loop->looked_ns = boot_ns();
	return loop->must_end;
}

void loop_begin(struct loop *loop)
{
	loop->looked_ns = boot_ns();
	blocking_set_handler(take_signals, loop);
	log_begin_queue();
}

void loop_end(struct loop *loop)
{
	log_end_queue();
	blocking_set_handler(NULL, NULL);
}

/* waits[0] must be the signalfd. */
static int wait_for(struct loop *loop, struct pollfd *waits, size_t count, bool sleep)
{
	int ready = poll(waits, count, 0);

	if (!ready && sleep) {
		ready = poll(waits, count, -1);
		loop->looked_ns = boot_ns();
	}
	if (ready < 0 && errno != EINTR)
		return log_errno(errno, "cannot wait for the next sample");
	if (waits->revents)
		take_signals(loop);
	loop->looked_ns = boot_ns();
	return 0;
}

int loop_wait_for_signal(struct loop *loop)
{
	return wait_for(loop, &(struct pollfd){ .fd = loop->signal_fd, .events = POLLIN }, 1, true);
}

static int take_sample(struct loop *loop)
{
	int got = loop->feed ? feed_next(loop->feed) : 1;

	loop->over |= !got;
	if (got <= 0)
		return got == -EAGAIN ? 0 : got;
	return loop->on_sample(loop->context);
}

static int wait_and_act(struct loop *loop)
{
	int ready_fd = loop->feed ? loop->feed->source->ready_fd : loop->timer_fd;
	struct pollfd waits[] = {
		{ .fd = loop->signal_fd, .events = POLLIN },
		{ .fd = loop->input_fd, .events = POLLIN },
		{ .fd = ready_fd, .events = POLLIN },
	};
	int err = wait_for(loop, waits, ARRAY_SIZE(waits), ready_fd >= 0 && !loop->signalled);

	log_try_flush();
	loop->signalled = false;
	if (!err)
		err = loop->on_wake_up(loop->context);
	if (!err && !loop->over && waits[1].revents && loop->input_fd >= 0)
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
