// SPDX-License-Identifier: MIT
#include "collect/taskstats/queue.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"

#define BACKLOG_EXITS 16384
#define MAX_EXITS 262144 /* 64 MB */
#define MAX_READS 65536	 /* per call; more than the socket holds */

/* With the lock held. */
static void read_socket(struct taskstats_queue *queue)
{
	struct task_exit thread;

	for (int i = 0; i < MAX_READS && taskstats_read(&queue->socket, &thread); i++) {
		__atomic_store_n(&queue->dead_threads[(uint32_t)thread.tid % DEAD_THREADS],
				 (__u64)thread.pid << 32 | (__u32)thread.tid, __ATOMIC_RELAXED);
		if (queue->sums.ended < MAX_EXITS)
			exit_sums_add(&queue->sums, &thread);
		else
			queue->dropped += thread.last;
	}
	if (queue->sums.ended >= BACKLOG_EXITS)
		eventfd_write(queue->backlog_fd, 1);
}

static void *keep_socket_empty(void *argument)
{
	struct taskstats_queue *queue = argument;
	const struct thread_owners *owners = queue->socket.owners;

	for (;;) {
		struct pollfd waits[] = { { queue->stop_fd, POLLIN, 0 },
					  { queue->socket.fd, POLLIN, 0 },
					  { owners ? owners->fd : -1, POLLIN, 0 } };

		poll(waits, ARRAY_SIZE(waits), -1);
		if (waits->revents)
			return NULL;
		pthread_mutex_lock(&queue->lock);
		read_socket(queue);
		pthread_mutex_unlock(&queue->lock);
	}
}

int taskstats_queue_open(struct taskstats_queue *queue, struct refusal *refusal)
{
	*queue = (struct taskstats_queue){ .lock = PTHREAD_MUTEX_INITIALIZER,
					   .backlog_fd = -1,
					   .stop_fd = -1 };
	return taskstats_open(&queue->socket, refusal);
}

int taskstats_queue_start(struct taskstats_queue *queue)
{
	int err;

	queue->backlog_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	queue->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (queue->backlog_fd < 0 || queue->stop_fd < 0)
		return log_errno(errno, "cannot wait for exits");
	err = thread_start(&queue->thread, keep_socket_empty, queue);
	queue->running = !err;
	return err;
}

void taskstats_queue_close(struct taskstats_queue *queue)
{
	if (queue->running) {
		eventfd_write(queue->stop_fd, 1);
		pthread_join(queue->thread, NULL);
	}
	if (queue->backlog_fd >= 0)
		close(queue->backlog_fd);
	if (queue->stop_fd >= 0)
		close(queue->stop_fd);
	taskstats_close(&queue->socket);
	exit_sums_free(&queue->sums);
}

struct process_exit *taskstats_queue_take(struct taskstats_queue *queue)
{
	struct process_exit *first;

	pthread_mutex_lock(&queue->lock);
	read_socket(queue);
	first = exit_sums_take(&queue->sums);
	eventfd_read(queue->backlog_fd, &(eventfd_t){ 0 });
	pthread_mutex_unlock(&queue->lock);
	return first;
}

void taskstats_queue_sweep(struct taskstats_queue *queue, const struct poll *poll,
			   int64_t polled_ns)
{
	struct process_exit *process, *next;

	pthread_mutex_lock(&queue->lock);
	HASH_ITER (hh, queue->sums.table, process, next)
		if (!process->sum.last && process->sum.end_ns < polled_ns &&
		    !poll_find(poll, process->sum.pid))
			exit_sums_forget(&queue->sums, process);
	pthread_mutex_unlock(&queue->lock);
}

int64_t taskstats_queue_lost(struct taskstats_queue *queue)
{
	int64_t lost;

	pthread_mutex_lock(&queue->lock);
	lost = queue->dropped + taskstats_dropped(&queue->socket);
	pthread_mutex_unlock(&queue->lock);
	return lost;
}
