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

/* Memory use counts as steady once it has not risen for this long. */
#define STEADY_NS (3 * NS_PER_S)
/* A smaller rise is noise. */
#define LEAST_RISE_KB 512

/* Worst last. */
enum nearness {
	LIMIT_FAR,
	LIMIT_NEAR,	  /* less than a quarter of its RSS is left */
	LIMIT_CLOSING_IN, /* near, and the room is shrinking or has no known trend yet */
};

struct headroom;

/* With `single_look` there is no next sample, so it waits a second to see a limit's trend. */
struct headroom *headroom_new(bool single_look);
void headroom_free(struct headroom *headroom);

/* Before each sample. Forgets the limits that the previous sample did not check. */
void headroom_begin_sample(struct headroom *headroom);

/* Under guard_run(). `tid` is a live thread of the process. */
enum nearness headroom_of(struct headroom *headroom, int64_t pid, pid_t tid, int64_t rss_kb);

/* Under guard_run(). What is left under its cgroup's tightest limit; UNKNOWN if there is none. */
int64_t headroom_cgroup_kb(struct headroom *headroom, int64_t pid, pid_t tid);

/* Whether a process is at LIMIT_CLOSING_IN, for a command that reads it only once. */
bool headroom_is_closing_in(pid_t pid);
