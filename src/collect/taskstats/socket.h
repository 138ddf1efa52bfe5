/* SPDX-License-Identifier: MIT */
/* The netlink socket on which the kernel tells of every thread that exits. */
#pragma once

#include "collect/backend.h"
#include "collect/taskstats/owners.h"
#include "collect/taskstats/task_exit.h"

struct taskstats_socket {
	int fd;
	struct thread_owners *owners; /* only where a message does not name the process */
	bool has_runtime;	      /* and wait time; both need CONFIG_TASK_DELAY_ACCT */
	bool overflowed;
	int64_t empty_ns; /* when it last had nothing to read */
};

/* Needs CAP_NET_ADMIN. Call taskstats_close() even on failure. */
int taskstats_open(struct taskstats_socket *socket, struct refusal *refusal);
void taskstats_close(struct taskstats_socket *socket);

/* Call when `fd` or `owners->fd` is readable. Returns false if no message waits. */
bool taskstats_read(struct taskstats_socket *socket, struct task_exit *thread);

/*
 * A message has no time but a thread's start, in whole seconds of Unix time, and its age. Returns
 * how long before `now_ns` the thread must have ended at the latest; or 0.
 */
int64_t taskstats_overdue_ns(int64_t start_s, int64_t age_us, int64_t now_ns);

/* Messages that the kernel had no room for: one for each thread, of any process. */
int64_t taskstats_dropped(const struct taskstats_socket *socket);
