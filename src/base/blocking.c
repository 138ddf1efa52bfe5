// SPDX-License-Identifier: MIT
#include "base/blocking.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"

#define TICK_MS 50
#define TICKS_TO_GIVE_UP 10
#define TICKS_FOR_MEMORY 100
#define TICK_SIGNAL SIGURG /* ignored by default, so catching it changes nothing else */

/* Sends this thread a signal at every tick, which makes a blocked system call return. */
struct ticker {
	timer_t timer;
	sigset_t mask;
	bool running;
};

static blocking_fn *handler;
static void *handler_context;

void blocking_set_handler(blocking_fn *new_handler, void *context)
{
	handler = new_handler;
	handler_context = context;
}

static void do_nothing(int signal)
{
}

static void ticker_start(struct ticker *ticker)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL };
	const struct timespec tick = to_timespec(TICK_MS * NS_PER_MS);
	sigset_t wanted;

	event._sigev_un._tid = gettid(); /* glibc 2.36 has no better name for it */
	ticker->running = !timer_create(CLOCK_MONOTONIC, &event, &ticker->timer);
	if (!ticker->running)
		return;
	sigaction(TICK_SIGNAL, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	sigemptyset(&wanted);
	sigaddset(&wanted, TICK_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &wanted, &ticker->mask);
	timer_settime(ticker->timer, 0, &(struct itimerspec){ tick, tick }, NULL);
}

/* Returns the system call's `result`, or its negative errno. */
static ssize_t ticker_stop(const struct ticker *ticker, ssize_t result)
{
	int err = errno;

	if (ticker->running) {
		timer_delete(ticker->timer);
		pthread_sigmask(SIG_SETMASK, &ticker->mask, NULL);
	}
	return result < 0 ? -err : result;
}

bool blocking_is_told_to_end(void)
{
	return handler && handler(handler_context);
}

bool blocking_waits_for_memory(int err, int *waits)
{
	if (err != -ENOMEM || ++*waits > TICKS_FOR_MEMORY)
		return false;
	usleep(TICK_MS * 1000);
	return true;
}

/* Call after a tick without progress. `ticks` counts the ticks since the request to stop. */
static bool gives_up(int *ticks)
{
	return blocking_is_told_to_end() && ++*ticks >= TICKS_TO_GIVE_UP;
}

int blocking_open(const char *path, int flags, mode_t mode)
{
	for (int ticks = 0;;) {
		struct ticker ticker;
		int fd;

		ticker_start(&ticker);
		fd = (int)ticker_stop(&ticker, open(path, flags, mode));
		if (fd != -EINTR)
			return fd;
		if (gives_up(&ticks))
			return -ETIME;
	}
}

/* Blocks for one tick at most. */
static ssize_t write_some(int fd, const void *data, size_t bytes)
{
	struct ticker ticker;
	ssize_t wrote;

	ticker_start(&ticker);
	wrote = ticker_stop(&ticker, write(fd, data, bytes));
	return wrote == -EINTR ? 0 : wrote;
}

static bool becomes_writable(int fd, int ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, ms) > 0;
}

int blocking_write(int fd, const void *data, size_t bytes)
{
	for (int ticks = 0, waits = 0; bytes;) {
		ssize_t wrote = write_some(fd, data, bytes);

		if (wrote == -EAGAIN && becomes_writable(fd, TICK_MS))
			continue;
		if (wrote < 0 && blocking_waits_for_memory((int)wrote, &waits))
			continue;
		if (wrote < 0 && wrote != -EAGAIN)
			return (int)wrote;
		wrote = MAX(wrote, 0);
		data = (const char *)data + wrote;
		bytes -= (size_t)wrote;
		if (wrote)
			ticks = 0;
		if (bytes && gives_up(&ticks))
			return -ETIME;
	}
	return 0;
}

ssize_t blocking_try_write(int fd, const void *data, size_t bytes)
{
	/* A pipe that polls as writable takes PIPE_BUF bytes without blocking. */
	ssize_t wrote = becomes_writable(fd, 0) ? write_some(fd, data, MIN(bytes, PIPE_BUF)) : 0;

	return wrote == -EAGAIN ? 0 : wrote;
}
