/* SPDX-License-Identifier: MIT */
/* The one event loop: samples as they fall due, and signals and keys in between. */
#pragma once

#include <sys/signalfd.h>

#include "pipeline/feed.h"

/* A handler that has a result returns 0, or a negative errno that ends the loop. */
struct loop {
	struct feed
		*feed; /* or NULL; on_sample is then called when timer_fd is readable, or is -1 */
	int timer_fd;
	int signal_fd;
	int input_fd; /* or -1; a handler may change it */
	void *context;
	/* Is also called in the middle of a blocked write, so it must not write or sample. */
	void (*on_signal)(void *context, const struct signalfd_siginfo *info);
	int (*on_wake_up)(void *context); /* after the signals, and before any sample */
	int (*on_input)(void *context);
	int (*on_sample)(void *context); /* after the feed's sinks have had it */

	bool over;	   /* the source has ended, or a handler has set it */
	bool must_end;	   /* a signal has asked for that, so output that is blocked is given up */
	bool signalled;	   /* and on_wake_up has not been called since */
	int64_t looked_ns; /* when there last was no signal waiting */
};

/* Between these two, no output keeps the signals waiting, and messages never block. */
void loop_begin(struct loop *loop);
void loop_end(struct loop *loop);

int loop_run(struct loop *loop);

/* Waits for a signal, and handles it. */
int loop_wait_for_signal(struct loop *loop);
