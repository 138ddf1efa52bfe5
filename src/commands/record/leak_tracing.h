/* SPDX-License-Identifier: MIT */
/* --trace-leaks: has the collector trace each process as soon as its memory is seen to leak. */
#pragma once

#include "collect/collector.h"
#include "findings/leaks/leak_watch.h"
#include "pipeline/feed.h"

/* All zeroes is one that was never attached. */
struct leak_tracing {
	struct collector *collector;
	pid_t own_pid;
	struct leak_watch watch;
};

void leak_tracing_attach(struct leak_tracing *tracing, struct feed *feed,
			 struct collector *collector);
void leak_tracing_free(struct leak_tracing *tracing);
