/* SPDX-License-Identifier: MIT */
/* Learning at once when the machine's clock is set. */
#pragma once

#include "base/base.h"

struct clock_watch {
	int fd;		      /* readable when it may have been */
	int64_t boot_unix_ns; /* the Unix time of boot by that clock, as of the latest step */
};

int clock_watch_start(struct clock_watch *watch, int64_t boot_unix_ns);
void clock_watch_stop(struct clock_watch *watch);

/* Once `fd` is readable: the step in ns, or 0 as long as it is too small to matter. */
int64_t clock_watch_read(struct clock_watch *watch);
