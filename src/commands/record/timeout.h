/* SPDX-License-Identifier: MIT */
/* --timeout: one last sample, then SIGTERM for the command's tree, and then SIGKILL. */
#pragma once

#include <signal.h>
#include <time.h>

#include "model/filter.h"

/* All that a wrapped command has started, whatever is recorded of it, in order to end it. */
struct process_tree {
	pid_t own_pid;		   /* all of these as /proc numbers them */
	struct pid_list strangers; /* children that this process had before the command */
};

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
	struct process_tree tree;
	timer_t timer;
};

/* Just before the command runs. TIMEOUT_SIGNAL must be caught by then. */
int timeout_start(struct timeout *timeout, pid_t command, int64_t limit_ns);

/* On that signal. It goes on without the sample if that takes too long. */
void timeout_tick(struct timeout *timeout);

/* The sample has been taken, or cannot be. */
void timeout_sampled(struct timeout *timeout);

static inline bool timeout_has_expired(const struct timeout *timeout)
{
	return timeout->stage > TIMEOUT_RUNNING;
}

void timeout_free(struct timeout *timeout);
