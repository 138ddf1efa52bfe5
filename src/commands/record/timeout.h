/* SPDX-License-Identifier: MIT */
/* --timeout: one last sample, then SIGTERM for the command's tree, and then SIGKILL. */
#pragma once

#include <signal.h>
#include <time.h>

#include "model/filter.h"

#define STATUS_TIMED_OUT 124
#define TIMEOUT_SIGNAL SIGRTMIN

enum timeout_stage {
	TIMEOUT_NONE,
	TIMEOUT_RUNNING,
	TIMEOUT_SAMPLING, /* the time is up, and the sample is wanted */
	TIMEOUT_TERMINATING,
	TIMEOUT_KILLING,
	TIMEOUT_OVER, /* the tree is gone, or what is left of it cannot be killed */
};

/* All zeroes is no timeout. */
struct timeout {
	enum timeout_stage stage;
	int64_t stage_ends_ns;
	timer_t timer;
	pid_t own_pid;			  /* the recorder's, as /proc numbers it */
	struct pid_list earlier_children; /* the recorder's children from before the command */
};

/* Call just before the command runs. TIMEOUT_SIGNAL must be caught by then. */
int timeout_start(struct timeout *timeout, pid_t command, int64_t limit_ns);

/* Call on TIMEOUT_SIGNAL. Goes on without the last sample if that takes too long. */
void timeout_tick(struct timeout *timeout);

/* Call when the last sample has been taken, or cannot be. Sends SIGTERM. */
void timeout_sampled(struct timeout *timeout);

static inline bool timeout_has_expired(const struct timeout *timeout)
{
	return timeout->stage > TIMEOUT_RUNNING;
}

void timeout_free(struct timeout *timeout);
