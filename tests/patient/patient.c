// SPDX-License-Identifier: MIT
/*
 * Stays alive in the way that its argument names, with -O2 and no frame pointers. It prints its PID
 * once it has got there. A second argument is a number of idle threads to add.
 */
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Each uses what it calls, so that no call becomes a jump. */
#define STEP static __attribute__((noinline)) void *
#define SETTLING_US 200000

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;
static volatile long counter;
static pthread_t latest;

static void start(void *(*run)(void *), const char *name, void *argument)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 << 10);
	if (pthread_create(&latest, &attributes, run, argument))
		exit(EXIT_FAILURE);
	pthread_setname_np(latest, name);
}

STEP wait_for_work(void *unused)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

	pthread_mutex_lock(&lock);
	while (counter >= 0)
		pthread_cond_wait(&work, &lock);
	return NULL;
}

/* A debugger that stops this thread makes the call fail. */
STEP wait_for_events(void *unused)
{
	struct epoll_event event;

	epoll_wait(epoll_create1(0), &event, 1, -1);
	dprintf(STDOUT_FILENO, "epoll_wait: %s\n", strerror(errno));
	return NULL;
}

STEP transfer(void *unused)
{
	pthread_mutex_lock(&accounts);
	pthread_barrier_wait(&both_hold_one);
	counter += pthread_mutex_lock(&journal);
	return NULL;
}

STEP audit(void *unused)
{
	pthread_mutex_lock(&journal);
	pthread_barrier_wait(&both_hold_one);
	counter += pthread_mutex_lock(&accounts);
	return NULL;
}

STEP take(void *mutex)
{
	counter += pthread_mutex_lock(mutex);
	return NULL;
}

STEP take_twice(void *mutex)
{
	pthread_mutex_lock(mutex);
	counter += pthread_mutex_lock(mutex);
	return NULL;
}

/* A lock of the program's own making, which has a mutex's words where a mutex has them. */
STEP park(void *unused)
{
	int words[] = { 2, 0, gettid(), 1, 0 };

	counter += syscall(SYS_futex, words, FUTEX_WAIT_PRIVATE, 2, NULL);
	return NULL;
}

STEP checksum(void *unused)
{
	for (int i = 0; i < 100000; i++)
		counter = counter * 31 % 1000003 + 1;
	return NULL;
}

/* Its registers in the kernel are mostly those of a system call that takes next to no time. */
STEP spin(void *unused)
{
	for (;;)
		counter += (checksum(NULL) != NULL) + (getppid() < 0);
	return NULL;
}

/* Prints, in microseconds, each time by which it was woken over a millisecond late. */
STEP tick(void *unused)
{
	for (;;) {
		struct timespec before, after;
		long late_us;

		clock_gettime(CLOCK_MONOTONIC, &before);
		usleep(1000);
		clock_gettime(CLOCK_MONOTONIC, &after);
		late_us = (after.tv_sec - before.tv_sec) * 1000000 +
			  (after.tv_nsec - before.tv_nsec) / 1000 - 1000;
		if (late_us > 1000 && counter)
			dprintf(STDOUT_FILENO, "%ld\n", late_us);
	}
	return NULL;
}

static void deadlock(void)
{
	pthread_barrier_init(&both_hold_one, NULL, 2);
	start(transfer, "transfer", NULL);
	start(audit, "audit", NULL);
	usleep(SETTLING_US);
	start(take, "bystander", &accounts);
}

static void robust_deadlock(void)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&accounts, &attributes);
	pthread_mutex_init(&journal, &attributes);
	deadlock();
}

static void own_mutex(void)
{
	start(take_twice, "twice", &accounts);
}

static void dead_owner(void)
{
	start(take, "leaver", &accounts);
	pthread_join(latest, NULL);
	start(take, "heir", &accounts);
}

/* Long waits of which none is a deadlock: the owner is alive, here or in another process. */
static void healthy(void)
{
	pthread_mutex_t *shared = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(shared, &attributes);
	if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pthread_mutex_lock(shared);
		pause();
	}
	pthread_mutex_lock(&accounts);
	usleep(SETTLING_US);
	start(take, "sharer", shared);
	start(take, "waiter", &accounts);
	start(park, "parked", NULL);
	start(wait_for_events, "events", NULL);
}

static void hot(void)
{
	start(spin, "spinner", NULL);
}

static void ticking(void)
{
	start(tick, "ticker", NULL);
}

static void idle(void)
{
	start(wait_for_work, "pool", NULL);
}

static void leave(int signal)
{
	_exit(0);
}

/* Its main thread still handles SIGTERM, as a service's does. */
static void polite_deadlock(void)
{
	signal(SIGTERM, leave);
	deadlock();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*begin)(void);
	} ways[] = {
		{ "deadlock", deadlock },
		{ "robust_deadlock", robust_deadlock },
		{ "own_mutex", own_mutex },
		{ "polite_deadlock", polite_deadlock },
		{ "dead_owner", dead_owner },
		{ "healthy", healthy },
		{ "hot", hot },
		{ "idle", idle },
		{ "ticking", ticking },
	};
	size_t way = 0;

	while (argc > 1 && way < sizeof(ways) / sizeof(*ways) &&
	       strcmp(ways[way].name, argv[1]) != 0)
		way++;
	if (argc < 2 || way == sizeof(ways) / sizeof(*ways))
		return 99;
	ways[way].begin();
	for (long more = argc > 2 ? strtol(argv[2], NULL, 10) : 0; more > 0; more--)
		idle();
	usleep(SETTLING_US);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	counter++;
	return pthread_join(latest, NULL) + 1;
}
