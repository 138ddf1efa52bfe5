/* SPDX-License-Identifier: MIT */
/*
 * The processes that have ended since the sample before. A thread of its own reads the socket at
 * once, since that is the only way to know when each one died, and so that it does not overflow.
 */
#pragma once

#include <pthread.h>

#include "collect/proc/poll.h"
#include "collect/taskstats/socket.h"

struct taskstats_queue {
	pthread_mutex_t lock;
	struct taskstats_socket socket;
	struct exit_sums sums;
	int64_t dropped; /* for lack of room in `sums` */
	__u64 dead_threads[DEAD_THREADS];

	int backlog_fd; /* readable while so many exits wait that a sample is due */
	int stop_fd;
	pthread_t thread;
	bool running;
};

/* Close the queue even if opening fails. Start it after the capabilities have been dropped. */
int taskstats_queue_open(struct taskstats_queue *queue, struct refusal *refusal);
int taskstats_queue_start(struct taskstats_queue *queue);
void taskstats_queue_close(struct taskstats_queue *queue);

/* As exit_sums_take(), with all that the kernel has sent so far. */
struct process_exit *taskstats_queue_take(struct taskstats_queue *queue);

/* After a take: forgets threads that died before `polled_ns` and whose process is not in `poll`. */
void taskstats_queue_sweep(struct taskstats_queue *queue, const struct poll *poll,
			   int64_t polled_ns);

int64_t taskstats_queue_lost(struct taskstats_queue *queue);
