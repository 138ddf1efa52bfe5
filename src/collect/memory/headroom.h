/* SPDX-License-Identifier: MIT */
/*
 * How near a process is to running out of memory, in its cgroup or on the machine.
 *
 * A walk of a process's page tables keeps its pages in use. If the OOM killer ends the process just
 * then, the kill frees nothing, and the kernel kills another one.
 */
#pragma once

#include <sys/types.h>

#include "base/base.h"

/* Use must have stood still for this long to count as steady. */
#define STEADY_NS (3 * NS_PER_S)
/* A smaller rise is noise. */
#define LEAST_RISE_KB 512

/* Worst last. */
enum nearness {
	LIMIT_FAR,
	LIMIT_NEAR,	  /* less than a quarter of its RSS is left */
	LIMIT_CLOSING_IN, /* and that is shrinking, or has not been watched long enough to tell */
};

struct headroom;

/* With `single_look` there is no next sample, so it waits a second to see a limit's trend. */
struct headroom *headroom_new(bool single_look);
void headroom_free(struct headroom *headroom);

/* Before each sample. A limit that the last one did not ask about is forgotten. */
void headroom_begin_sample(struct headroom *headroom);

/* Under guard_run(). `tid` is a live thread of the process. */
enum nearness headroom_of(struct headroom *headroom, int64_t pid, pid_t tid, int64_t rss_kb);

/* For a command that looks once at one process. */
bool headroom_is_closing_in(pid_t pid);
