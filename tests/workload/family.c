// SPDX-License-Identifier: MIT
/* Steps that start processes and threads. */
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

static pid_t fork_steps(char **words)
{
	pid_t child = fork();

	require(child >= 0, "fork");
	if (!child)
		run_steps(words);
	return child;
}

/* Returns the child's CPU time in microseconds. */
static long reap(pid_t child)
{
	struct rusage usage;

	require(wait4(child, NULL, 0, &usage) == child, "wait4");
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec +
	       usage.ru_stime.tv_usec;
}

/* repeat COUNT MS: one child after another, MS apart. Prints their CPU time as wait4 gives it. */
static void step_repeat(char **arguments)
{
	long cpu_us = 0;

	for (long i = number(arguments[0]); i > 0; i--) {
		cpu_us += reap(fork_steps(arguments + 2));
		sleep_ms(number(arguments[1]));
	}
	printf("%ld\n", cpu_us);
	_exit(0);
}

/* crowd COUNT: children side by side. Nobody reaps them. */
static void step_crowd(char **arguments)
{
	for (long i = number(arguments[0]); i > 0; i--)
		fork_steps(arguments + 1);
	for (;;)
		pause();
}

/* Parent and child both go on. */
static void step_fork(char **arguments)
{
	require(fork() >= 0, "fork");
}

/* The parent waits for the child, and aborts. */
static void step_outlive_child(char **arguments)
{
	reap(fork_steps(arguments));
	abort();
}

/* The parent leaves at once. */
static void step_daemon(char **arguments)
{
	fork_steps(arguments);
	_exit(0);
}

static void step_no_zombies(char **arguments)
{
	signal(SIGCHLD, SIG_IGN);
}

static pid_t vfork_child(char **command)
{
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is being tested */
	pid_t child = vfork();

	if (!child) {
		if (command)
			execv(command[0], command);
		_exit(0);
	}
	require(child > 0, "vfork");
	return child;
}

/* spawn PATH [ARG...]: as posix_spawn() does it. */
static void step_spawn(char **arguments)
{
	reap(vfork_child(arguments));
	_exit(0);
}

static int continue_in_child(void *words)
{
	run_steps(words);
}

/* share-memory vfork|clone: a child in this address space goes on, as in posix_spawn() or not. */
static void step_share_memory(char **arguments)
{
	static char stack[256 << 10] __attribute__((aligned(16)));
	int flags = CLONE_VM | SIGCHLD | (*arguments[0] == 'v' ? CLONE_VFORK : 0);
	pid_t child = clone(continue_in_child, stack + sizeof(stack), flags, arguments + 1);

	require(child > 0, "clone");
	reap(child);
	_exit(0);
}

/* storm COUNT: vfork and exit, as fast as one core can. */
static void step_storm(char **arguments)
{
	for (long i = number(arguments[0]); i > 0; i--)
		reap(vfork_child(NULL));
}

/* as-pid PID: a child with that very PID. */
static void step_as_pid(char **arguments)
{
	pid_t wanted = (pid_t)number(arguments[0]);
	struct clone_args args = {
		.exit_signal = SIGCHLD,
		.set_tid = (uintptr_t)&wanted,
		.set_tid_size = 1,
	};
	long child = syscall(SYS_clone3, &args, sizeof(args));

	require(child >= 0, "clone3");
	if (!child)
		return;
	reap((pid_t)child);
	_exit(0);
}

/* ping-pong COUNT: two processes that wake each other through pipes. */
static void step_ping_pong(char **arguments)
{
	int there[2] = { 0 }, back[2] = { 0 };
	char ball = 0;
	pid_t child;

	require(!pipe(there) && !pipe(back), "pipe");
	child = fork();
	for (long i = number(arguments[0]); i > 0; i--)
		require(child ? write(there[1], &ball, 1) == 1 && read(back[0], &ball, 1) == 1
			      : read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1,
			"ping-pong");
	if (child)
		reap(child);
	_exit(0);
}

void start_thread(void *(*run)(void *), void *argument)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	require(!pthread_create(&thread, &small, run, argument), "pthread_create");
}

static void *continue_steps(void *words)
{
	run_steps(words);
}

/* A second thread goes on while the main one waits. */
static void step_thread(char **arguments)
{
	start_thread(continue_steps, arguments);
	for (;;)
		pause();
}

/* A second thread goes on, and the main one exits. */
static void step_handoff(char **arguments)
{
	start_thread(continue_steps, arguments);
	syscall(SYS_exit, 0);
}

/* A second thread goes on, and the process exits with 0 once something has ended that alone. */
static void step_lose_thread(char **arguments)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, continue_steps, arguments), "pthread_create");
	pthread_join(thread, NULL);
	_exit(0);
}

static pthread_barrier_t burnt;

static void *burn_and_wait(void *ms)
{
	burn_ms(number(ms));
	pthread_barrier_wait(&burnt);
	pause();
	return NULL;
}

/* threads COUNT MS: goes on once each has burnt MS. They stay until the process ends. */
static void step_threads(char **arguments)
{
	long count = number(arguments[0]);

	pthread_barrier_init(&burnt, NULL, (unsigned int)count + 1);
	while (count--)
		start_thread(burn_and_wait, arguments[1]);
	pthread_barrier_wait(&burnt);
}

const struct step family_steps[] = {
	{ "repeat", 2, step_repeat },	    { "crowd", 1, step_crowd },
	{ "fork", 0, step_fork },	    { "outlive-child", 0, step_outlive_child },
	{ "daemon", 0, step_daemon },	    { "no-zombies", 0, step_no_zombies },
	{ "spawn", 1, step_spawn },	    { "share-memory", 1, step_share_memory },
	{ "storm", 1, step_storm },	    { "as-pid", 1, step_as_pid },
	{ "ping-pong", 1, step_ping_pong }, { "thread", 0, step_thread },
	{ "handoff", 0, step_handoff },	    { "lose-thread", 0, step_lose_thread },
	{ "threads", 2, step_threads },	    { 0 },
};
