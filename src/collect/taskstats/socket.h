/* SPDX-License-Identifier: MIT */
/* The netlink socket on which the kernel tells of every thread that exits. */
#pragma once

#include "collect/backend.h"
#include "collect/taskstats/task_exit.h"

struct taskstats_socket {
	int fd;
	struct thread_owners *owners; /* only where a message does not name the process */
	bool has_runtime;	      /* CONFIG_TASK_DELAY_ACCT: and waiting */
	bool overflowed;
	int64_t empty_ns; /* when it last had nothing to read */
};

/* That takes CAP_NET_ADMIN. Close it even if this fails. */
int taskstats_open(struct taskstats_socket *socket, struct refusal *refusal);
void taskstats_close(struct taskstats_socket *socket);

/* When either is readable, call taskstats_read(). The second is -1 on most kernels. */
void taskstats_fds(const struct taskstats_socket *socket, int fds[2]);

/* Returns false if nothing waits. */
bool taskstats_read(struct taskstats_socket *socket, struct task_exit *thread);

/* Messages that the kernel had no room for: one for each thread, of any process. */
int64_t taskstats_dropped(const struct taskstats_socket *socket);
