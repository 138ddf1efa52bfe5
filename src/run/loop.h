/* SPDX-License-Identifier: MIT */
/* The one event loop: samples as they fall due, and signals and keys in between. */
#pragma once

#include <sys/signalfd.h>

#include "analysis/feed.h"

/* A handler returns 0, or a negative errno that ends the loop. */
struct loop {
	struct feed *feed;
	int signal_fd;
	int input_fd; /* or -1; a handler may change it */
	void *context;
	int (*on_signal)(void *context, const struct signalfd_siginfo *info);
	int (*on_input)(void *context);
	int (*on_sample)(void *context); /* after the feed's sinks have had it */

	bool over;	 /* the source has ended, or a handler has set it */
	int64_t busy_ns; /* how long the latest sample kept a signal waiting, at most */
};

int loop_run(struct loop *loop);

/* Waits for one signal, and handles it. */
int loop_take_signal(struct loop *loop);
