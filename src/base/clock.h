/* SPDX-License-Identifier: MIT */
#pragma once

#include <time.h>

#include "base/base.h"

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) ? UNKNOWN : now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* The clock of the kernel's own records. Setting the date does not move it. */
static inline int64_t boot_ns(void)
{
	return clock_ns(CLOCK_BOOTTIME);
}

static inline struct timespec to_timespec(int64_t ns)
{
	return (struct timespec){ .tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S };
}
