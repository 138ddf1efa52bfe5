// SPDX-License-Identifier: MIT
#include "base/thread.h"

#include <malloc.h>
#include <signal.h>

#include "base/log.h"

#define STACK_BYTES (256 << 10) /* the default of 8 MB would not fit under a tight ulimit -v */

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, before;
	pthread_attr_t attributes;
	int err;

	/* One heap, so that what a helper allocates can be trimmed from the main thread. */
	mallopt(M_ARENA_MAX, 1);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(thread, &attributes, run, argument);
	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return err ? log_errno(err, "cannot start a thread") : 0;
}
