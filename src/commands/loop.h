/* SPDX-License-Identifier: MIT */
/* The one event loop: samples as they fall due, and signals and keys in between. */
#pragma once

#include <sys/signalfd.h>

#include "pipeline/feed.h"

/* A handler that has a result returns 0, or a negative errno that ends the loop. */
struct loop {
	struct feed *feed; /* or NULL */
	int timer_fd;	   /* without a feed: on_sample runs when it is readable, or always if -1 */
	int signal_fd;
	int input_fd; /* or -1; a handler may change it */
	void *context;
	/* on_signal is also called during a blocked write, so it must not write or sample. */
	void (*on_signal)(void *context, const struct signalfd_siginfo *info);
	int (*on_wake_up)(void *context); /* after the signals, and before any sample */
	int (*on_input)(void *context);
	int (*on_sample)(void *context); /* after the feed's sinks have had the sample */

	bool over;	   /* the source has ended, or a handler wants to stop */
	bool must_end;	   /* a signal asked to end, so blocked output is given up */
	bool signalled;	   /* a signal has come since the last on_wake_up */
	int64_t looked_ns; /* the last time that no signal was pending */
};

/* Between loop_begin() and loop_end(), blocked output delays no signal, and messages are queued. */
void loop_begin(struct loop *loop);
void loop_end(struct loop *loop);

int loop_run(struct loop *loop);

/* Waits for a signal, and handles it. */
int loop_wait_for_signal(struct loop *loop);
