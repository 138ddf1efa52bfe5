// SPDX-License-Identifier: MIT
#include "commands/record/command.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "collect/backend.h"

#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND 127

_Noreturn static void wait_and_execute(int socket, char **argv, const struct user *run_as)
{
	int err = run_as ? user_become(run_as) : 0;
	pid_t proc_pid = backend_own_pid();
	char go;

	if (err) {
		log_errno(-err, "--run-as cannot become user %u", run_as->uid);
		_exit(STATUS_RECORDER_FAILED);
	}
	if (send(socket, &proc_pid, sizeof(proc_pid), MSG_NOSIGNAL) < 0 ||
	    read(socket, &go, 1) != 1)
		_exit(STATUS_RECORDER_FAILED);
	execvp(*argv, argv);
	err = log_errno(errno, "cannot run %s", *argv);
	send(socket, &go, 1, MSG_NOSIGNAL);
	_exit(err == -ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE);
}

int command_prepare(struct command *command, char **argv, const struct user *run_as)
{
	int ends[2];

	*command = (struct command){ .forked_ns = boot_ns() };
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return log_errno(errno, "cannot start %s", *argv);
	command->pid = fork();
	if (command->pid < 0)
		return log_errno(errno, "cannot start %s", *argv);
	close(ends[!command->pid ? 0 : 1]);
	if (!command->pid)
		wait_and_execute(ends[1], argv, run_as);

	command->socket = ends[0];
	/* If SIGCHLD were ignored, the kernel would discard the command's exit status. */
	signal(SIGCHLD, SIG_DFL);
	if (read(command->socket, &command->proc_pid, sizeof(command->proc_pid)) > 0)
		return 0;
	command_abandon(command);
	return -ECHILD;
}

bool command_release(struct command *command)
{
	bool failed;
	char byte = 0;

	command->released_ns = boot_ns();
	/* The other end closes with the exec, or sends a byte if that fails. */
	failed = send(command->socket, &byte, 1, MSG_NOSIGNAL) == 1 &&
		 recv(command->socket, &byte, 1, 0) == 1;
	close(command->socket);
	if (failed)
		waitpid(command->pid, &command->wait_status, 0);
	return !failed;
}

void command_abandon(struct command *command)
{
	int status;

	close(command->socket);
	if (!command->ended_ns && waitpid(command->pid, &status, 0) > 0 && WIFSIGNALED(status))
		command->wait_status = status;
}

static int64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US;
}

/*
 * A shell with job control gives each job a process group, and sudo stops when its child does.
 * Elsewhere nobody would continue this process along with the command.
 */
static bool is_job(void)
{
	return getsid(0) != getpid() &&
	       (getpgrp() == getpid() || (getpgrp() == getppid() && getenv("SUDO_COMMAND")));
}

static void stop_with(const struct command *command, int signal)
{
	siginfo_t change = { 0 };

	if (!is_job())
		return;
	kill(getpid(), signal);
	/* A shell continues the whole group; someone else may continue only this process. */
	if (!waitid(P_PID, (id_t)command->pid, &change, WCONTINUED | WEXITED | WNOHANG | WNOWAIT) &&
	    !change.si_pid)
		kill(command->pid, SIGCONT);
}

void command_reap(struct command *command)
{
	struct rusage usage;
	int status;
	pid_t pid;

	/* __WNOTHREAD leaves other threads' children alone, such as the stack helper. */
	while ((pid = wait4(-1, &status, WNOHANG | WUNTRACED | __WNOTHREAD, &usage)) > 0) {
		if (WIFSTOPPED(status) && pid == command->pid)
			stop_with(command, WSTOPSIG(status));
		if (WIFSTOPPED(status))
			continue;
		command->reaped_cpu_ns += timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
		if (pid == command->pid) {
			command->wait_status = status;
			command->ended_ns = boot_ns();
		}
	}
}

bool command_shares_signal(const struct command *command, const struct signalfd_siginfo *info)
{
	/* A hangup goes to the session's leader alone, and keys go to the whole process group. */
	if (info->ssi_signo == SIGHUP && getsid(0) == getpid())
		return false;
	return info->ssi_code == SI_KERNEL && info->ssi_signo != SIGALRM &&
	       getpgid(command->pid) == getpgrp();
}

void command_repeat_interrupt(const struct command *command)
{
	sigset_t interrupt;

	if (!WIFSIGNALED(command->wait_status) || WTERMSIG(command->wait_status) != SIGINT)
		return;
	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	signal(SIGINT, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
	raise(SIGINT);
}

int command_status(const struct command *command)
{
	int status = command->wait_status;

	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
