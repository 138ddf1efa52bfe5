// SPDX-License-Identifier: MIT
#include "base/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/log.h"

int signals_catch(const int *others)
{
	struct sigaction hangup;
	sigset_t caught;
	int fd;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	while (*others)
		sigaddset(&caught, *others++);
	sigprocmask(SIG_BLOCK, &caught, NULL);
	/* EPIPE and EFBIG from write() leave a chance to end a file on a whole row. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? log_errno(errno, "cannot catch signals") : fd;
}
