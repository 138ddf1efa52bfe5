/* SPDX-License-Identifier: MIT */
/* The COMMAND of `gossip-bpf -- COMMAND`. */
#pragma once

#include <sys/signalfd.h>

#include "base/users.h"

#define STATUS_RECORDER_FAILED 125

struct command {
	pid_t pid;
	pid_t proc_pid; /* `pid` as /proc numbers it */
	int socket;
	int64_t forked_ns;
	int64_t released_ns;
	int64_t ended_ns; /* 0 while it runs */
	int wait_status;
	int64_t reaped_cpu_ns;
};

/*
 * Forks a process that waits to be released. Called before the recorder changes anything about
 * itself, so that the command inherits none of it. `run_as` may be NULL.
 */
int command_prepare(struct command *command, char **argv, const struct user *run_as);

/* Returns whether the exec succeeded. If not, the command has ended, with its status. */
bool command_release(struct command *command);

/* For a run that cannot start: the command is never executed. */
void command_abandon(struct command *command);

/*
 * Call on SIGCHLD. Also reaps adopted orphans. If the command has stopped and the recorder is a
 * shell's job, the recorder stops too.
 */
void command_reap(struct command *command);

/* Whether the terminal has sent this signal to the command as well. */
bool command_shares_signal(const struct command *command, const struct signalfd_siginfo *info);

/* Raises SIGINT if the command died of it: a shell ends a loop on Ctrl-C only if its child did. */
void command_repeat_interrupt(const struct command *command);

/* The exit status as a shell gives it: 128 plus the signal, for a death by signal. */
int command_status(const struct command *command);
