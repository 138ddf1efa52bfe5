// SPDX-License-Identifier: MIT
/* Steps by which a signal kills late, or not in the usual way. */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

static void mask_all(int how)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(how, &all, NULL);
}

static void step_block(char **arguments)
{
	mask_all(SIG_BLOCK);
}

static void step_unblock(char **arguments)
{
	mask_all(SIG_UNBLOCK);
}

static void step_stop(char **arguments)
{
	raise(SIGSTOP);
}

static void *fork_and_end(void *words)
{
	int ends[2] = { 0 };
	char byte;

	require(!pipe(ends), "pipe");
	if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(ends[1]);
		run_steps(words);
	}
	close(ends[1]);
	require(!read(ends[0], &byte, 1), "read");
	return NULL;
}

/* A thread forks a child, which asks for SIGKILL at that thread's end; and the thread ends. */
static void step_doomed_child(char **arguments)
{
	start_thread(fork_and_end, arguments);
	for (;;)
		pause();
}

/* kill-and-release PID: as lmkd does. The victim must not get to run in between. */
static void step_kill_and_release(char **arguments)
{
	pid_t victim = (pid_t)number(arguments[0]);
	long pidfd = syscall(SYS_pidfd_open, victim, 0);

	require(pidfd >= 0 && !kill(victim, SIGKILL), "kill");
	puts(syscall(SYS_process_mrelease, pidfd, 0) ? "too late" : "released");
}

const struct step signal_steps[] = {
	{ "block", 0, step_block },
	{ "unblock", 0, step_unblock },
	{ "stop", 0, step_stop },
	{ "doomed-child", 0, step_doomed_child },
	{ "kill-and-release", 1, step_kill_and_release },
	{ 0 },
};
