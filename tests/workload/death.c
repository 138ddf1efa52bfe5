// SPDX-License-Identifier: MIT
/* Steps that end a process, or nearly do. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "workload.h"

extern char image_start __asm__("__executable_start");

static char *volatile bad_address = (char *)0x10;
static sigjmp_buf recovery;

__attribute__((noinline)) static void step_segv(char **arguments)
{
	*bad_address = 1;
}

/* Prints the file offset of the function in which `segv` faults. */
static void step_site(char **arguments)
{
	printf("%lu\n", (unsigned long)((uintptr_t)step_segv - (uintptr_t)&image_start));
}

static void step_segv_in_libc(char **arguments)
{
	_exit((int)strlen(bad_address));
}

static void step_exit(char **arguments)
{
	_exit((int)number(arguments[0]));
}

static void step_abort(char **arguments)
{
	abort();
}

/* Dies of a timer's SIGALRM. */
static void step_alarm(char **arguments)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 10000 }, NULL);
	pause();
}

/* kill SIGNAL PID */
static void step_kill(char **arguments)
{
	require(!kill((pid_t)number(arguments[1]), (int)number(arguments[0])), "kill");
}

static void step_broken_pipe(char **arguments)
{
	int ends[2];

	signal(SIGPIPE, SIG_DFL);
	require(!pipe(ends) && !close(ends[0]) && write(ends[1], "", 1) == 1, "pipe");
}

static void print_signal(int signal)
{
	char line[] = { (char)('0' + signal / 10), (char)('0' + signal % 10), '\n' };

	require(write(STDOUT_FILENO, line, sizeof(line)) > 0, "write");
}

static void abort_in_handler(int signal)
{
	abort();
}

static void raise_again(int signal)
{
	sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	raise(signal);
}

static void recover(int signal)
{
	siglongjmp(recovery, 1);
}

static void handle(int signal, void (*handler)(int), int flags)
{
	sigaction(signal, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
}

/* As a JVM does: the signal is unblocked, and the report faults and recovers before the abort. */
static void report_and_abort(int signal)
{
	handle(signal, recover, SA_NODEFER | SA_ONSTACK);
	if (!sigsetjmp(recovery, 1))
		bad_address[0x100] = 1;
	handle(signal, SIG_DFL, 0);
	abort();
}

/* catch SIGNAL: prints its number each time, and goes on. */
static void step_catch(char **arguments)
{
	handle((int)number(arguments[0]), print_signal, 0);
}

/* pass-on SIGNAL: catches it and raises it again, as after cleaning up. */
static void step_pass_on(char **arguments)
{
	handle((int)number(arguments[0]), raise_again, 0);
}

static void step_on_segv(char **arguments)
{
	if (strcmp(arguments[0], "abort") == 0)
		handle(SIGSEGV, abort_in_handler, SA_ONSTACK);
	else if (strcmp(arguments[0], "raise") == 0)
		handle(SIGSEGV, raise_again, SA_ONSTACK);
	else
		handle(SIGSEGV, report_and_abort, SA_NODEFER | SA_ONSTACK);
}

static void step_altstack(char **arguments)
{
	static char stack[128 << 10];

	require(!sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL),
		"sigaltstack");
}

/* Faults and carries on. The signal stays blocked, as after a careless longjmp(). */
static void step_survive_segv(char **arguments)
{
	handle(SIGSEGV, recover, SA_ONSTACK);
	if (!sigsetjmp(recovery, 0))
		step_segv(NULL);
}

const struct step death_steps[] = {
	{ "exit", 1, step_exit },
	{ "abort", 0, step_abort },
	{ "alarm", 0, step_alarm },
	{ "kill", 2, step_kill },
	{ "broken-pipe", 0, step_broken_pipe },
	{ "segv", 0, step_segv },
	{ "segv-in-libc", 0, step_segv_in_libc },
	{ "site", 0, step_site },
	{ "catch", 1, step_catch },
	{ "pass-on", 1, step_pass_on },
	{ "on-segv", 1, step_on_segv },
	{ "altstack", 0, step_altstack },
	{ "survive-segv", 0, step_survive_segv },
	{ 0 },
};
