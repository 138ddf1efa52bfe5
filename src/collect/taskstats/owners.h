/* SPDX-License-Identifier: MIT */
/*
 * Before Linux 5.19, taskstats does not say whose thread has exited, nor even that it was one of
 * several. This learns that from the process connector, which tells of each thread that is made.
 */
#pragma once

#include "base/base.h"

struct thread_owners {
	int fd;
	struct owned_thread *threads;
	bool overflowed; /* events were dropped, so some threads are taken for processes */
	bool listening;
};

/* Call thread_owners_close() even on failure. */
int thread_owners_open(struct thread_owners **owners);
void thread_owners_close(struct thread_owners *owners);

/* Reads what the connector has sent. */
void thread_owners_update(struct thread_owners *owners);

/* Returns a thread's PID, and forgets the thread. 0 if the process never had a second thread. */
int32_t thread_owners_take(struct thread_owners *owners, int32_t tid);
