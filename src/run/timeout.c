// SPDX-License-Identifier: MIT
#include "run/timeout.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"

#define TICK_NS (100 * NS_PER_MS)
#define SAMPLING_NS (10 * NS_PER_S)
#define TERMINATING_NS (3 * NS_PER_S)
#define KILLING_NS (3 * NS_PER_S)

static void enter(struct timeout *timeout, enum timeout_stage stage, int64_t for_ns)
{
	timeout->stage = stage;
	timeout->stage_ends_ns = boot_ns() + for_ns;
}

int timeout_start(struct timeout *timeout, pid_t command, int64_t limit_ns)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = TIMEOUT_SIGNAL };
	const struct itimerspec times = { to_timespec(TICK_NS), to_timespec(limit_ns) };
	int err = process_tree_init(&timeout->tree, command);

	if (err)
		return err;
	if (timer_create(CLOCK_BOOTTIME, &event, &timeout->timer))
		return log_errno(errno, "cannot make a timer for --timeout");
	enter(timeout, TIMEOUT_RUNNING, limit_ns);
	timer_settime(timeout->timer, 0, &times, NULL);
	return 0;
}

void timeout_sampled(struct timeout *timeout)
{
	if (timeout->stage != TIMEOUT_SAMPLING)
		return;
	process_tree_signal(&timeout->tree, SIGTERM);
	enter(timeout, TIMEOUT_TERMINATING, TERMINATING_NS);
}

/* SIGKILL goes out at every tick, for those that were being forked at the one before. */
static void see_to_the_rest(struct timeout *timeout, bool stage_is_over)
{
	bool killing = timeout->stage == TIMEOUT_KILLING;
	size_t left = process_tree_signal(&timeout->tree, killing || stage_is_over ? SIGKILL : 0);

	if (left && killing && stage_is_over)
		log_warning("processes of the command that SIGKILL did not end: %zu", left);
	if (!left || (killing && stage_is_over))
		timeout->stage = TIMEOUT_OVER;
	else if (stage_is_over)
		enter(timeout, TIMEOUT_KILLING, KILLING_NS);
}

void timeout_tick(struct timeout *timeout)
{
	bool stage_is_over = boot_ns() >= timeout->stage_ends_ns;

	if (timeout->stage == TIMEOUT_RUNNING && stage_is_over)
		enter(timeout, TIMEOUT_SAMPLING, SAMPLING_NS);
	else if (timeout->stage == TIMEOUT_SAMPLING && stage_is_over)
		timeout_sampled(timeout);
	else if (timeout->stage == TIMEOUT_TERMINATING || timeout->stage == TIMEOUT_KILLING)
		see_to_the_rest(timeout, stage_is_over);
}

void timeout_free(struct timeout *timeout)
{
	if (timeout->stage != TIMEOUT_NONE)
		timer_delete(timeout->timer);
	process_tree_free(&timeout->tree);
}
