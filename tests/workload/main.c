// SPDX-License-Identifier: MIT
/* The interpreter, and the steps for time and for meeting a test. */
#include <err.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

#define BROKEN 99

static char *first_argument;

void require(int ok, const char *what)
{
	if (!ok)
		err(BROKEN, "%s", what);
}

long number(const char *word)
{
	char *end;
	long value = strtol(word, &end, 0);

	require(!*end, word);
	return value;
}

void sleep_ms(long ms)
{
	struct timespec rest = { ms / 1000, ms % 1000 * 1000000 };

	while (ms && nanosleep(&rest, &rest))
		;
}

static long thread_cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void burn_ms(long ms)
{
	for (long until = thread_cpu_us() + ms * 1000; thread_cpu_us() < until;)
		for (volatile int i = 0; i < 20000; i++)
			;
}

static void step_name(char **arguments)
{
	prctl(PR_SET_NAME, arguments[0]);
}

static void step_name_by_pid(char **arguments)
{
	char name[16];

	snprintf(name, sizeof(name), "p%d", getpid());
	prctl(PR_SET_NAME, name);
}

/* As setproctitle() does: writes over the arguments and on into the environment. */
static void step_title(char **arguments)
{
	char *end = *environ + strlen(*environ);
	char title[256];

	snprintf(title, sizeof(title), "%s%*s.", arguments[0], (int)(*environ - first_argument),
		 "");
	require(first_argument + strlen(title) < end, "no room for the title");
	for (char **word = arguments; *word; word++)
		*word = strdup(*word);
	memcpy(first_argument, title, strlen(title) + 1);
}

/* Exits with its arguments out of reach, as NUMA balancing leaves them. Not for the main thread. */
static void step_hide_arguments(char **arguments)
{
	size_t page = (size_t)getpagesize();

	_exit(mprotect(first_argument - (uintptr_t)first_argument % page, page, PROT_NONE));
}

/* schedule realtime|idle */
static void step_schedule(char **arguments)
{
	int realtime = strcmp(arguments[0], "realtime") == 0;

	require(!sched_setscheduler(0, realtime ? SCHED_FIFO : SCHED_IDLE,
				    &(struct sched_param){ realtime }),
		"sched_setscheduler");
}

/* Prints this process's PID and the time. */
static void step_stamp(char **arguments)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	printf("%d,%ld.%06ld\n", getpid(), now.tv_sec, now.tv_nsec / 1000);
}

static void step_burn(char **arguments)
{
	burn_ms(number(arguments[0]));
}

static void step_sleep(char **arguments)
{
	sleep_ms(number(arguments[0]));
}

static void step_pause(char **arguments)
{
	for (;;)
		pause();
}

/* Appends this process's PID to a file. */
static void step_ready(char **arguments)
{
	int fd = open(arguments[0], O_WRONLY | O_CREAT | O_APPEND, 0644);

	require(fd >= 0 && dprintf(fd, "%d\n", getpid()) > 0, arguments[0]);
	close(fd);
}

static void step_await(char **arguments)
{
	while (access(arguments[0], F_OK))
		sleep_ms(10);
}

static void step_exec(char **arguments)
{
	execvp(arguments[0], arguments);
	require(0, arguments[0]);
}

/* user UID MASK: becomes that user, and keeps those capabilities across an exec. */
static void step_user(char **arguments)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	uint64_t mask = (uint64_t)number(arguments[1]);
	uint32_t low = (uint32_t)mask, high = (uint32_t)(mask >> 32);
	struct __user_cap_data_struct sets[] = { { low, low, low }, { high, high, high } };

	require(!prctl(PR_SET_KEEPCAPS, 1) && !setuid((uid_t)number(arguments[0])) &&
			!syscall(SYS_capset, &header, sets),
		"setuid");
	for (int bit = 0; bit < 64; bit++)
		if (mask >> bit & 1)
			require(!prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, bit, 0, 0), "ambient");
}

static const struct step basic_steps[] = {
	{ "name", 1, step_name },
	{ "name-by-pid", 0, step_name_by_pid },
	{ "burn", 1, step_burn },
	{ "sleep", 1, step_sleep },
	{ "pause", 0, step_pause },
	{ "ready", 1, step_ready },
	{ "await", 1, step_await },
	{ "exec", 1, step_exec },
	{ "user", 2, step_user },
	{ "title", 1, step_title },
	{ "hide-arguments", 0, step_hide_arguments },
	{ "schedule", 1, step_schedule },
	{ "stamp", 0, step_stamp },
	{ 0 },
};

static const struct step *find_step(const char *name)
{
	const struct step *const tables[] = { basic_steps, family_steps, memory_steps,
					      death_steps, signal_steps, activity_steps,
					      limit_steps };

	for (size_t i = 0; i < sizeof(tables) / sizeof(void *); i++)
		for (const struct step *step = tables[i]; step->name; step++)
			if (strcmp(step->name, name) == 0)
				return step;
	errx(BROKEN, "no step '%s'", name);
}

void run_steps(char **words)
{
	while (*words) {
		const struct step *step = find_step(*words++);

		for (int i = 0; i < step->arguments; i++)
			require(words[i] != NULL, step->name);
		step->run(words);
		words += step->arguments;
	}
	_exit(0);
}

int main(int argc, char **argv)
{
	first_argument = *argv;
	setlinebuf(stdout);
	run_steps(argv + 1);
}
