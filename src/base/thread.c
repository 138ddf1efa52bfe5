// SPDX-License-Identifier: MIT
#include "base/thread.h"

#include <signal.h>

#include "base/log.h"

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all, before;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return err ? log_errno(err, "cannot start a thread") : 0;
}
