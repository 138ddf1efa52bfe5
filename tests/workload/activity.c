// SPDX-License-Identifier: MIT
/* Steps that use storage and descriptors, and those that tell what the kernel has counted. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/msg.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static char megabyte[1 << 20] __attribute__((aligned(4096)));

/* write FILE MB: past the page cache, as is the next. */
static void step_write(char **arguments)
{
	int fd = open(arguments[0], O_WRONLY | O_CREAT | O_DIRECT, 0644);

	for (long i = number(arguments[1]); i > 0; i--)
		require(write(fd, megabyte, sizeof(megabyte)) == sizeof(megabyte), arguments[0]);
	close(fd);
}

static void step_read(char **arguments)
{
	int fd = open(arguments[0], O_RDONLY | O_DIRECT);

	for (long i = number(arguments[1]); i > 0; i--)
		require(read(fd, megabyte, sizeof(megabyte)) == sizeof(megabyte), arguments[0]);
	close(fd);
}

/* tell FILE WORD: the file stays open. */
static void step_tell(char **arguments)
{
	require(write(open(arguments[0], O_WRONLY), arguments[1], strlen(arguments[1])) > 0,
		arguments[0]);
}

/* open COUNT MS: descriptors, MS apart. */
static void step_open(char **arguments)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	for (long i = number(arguments[0]); i > 0; i--) {
		require(dup(STDOUT_FILENO) >= 0, "dup");
		sleep_ms(number(arguments[1]));
	}
}

/* Leaves 0, 1 and 2. */
static void step_close_others(char **arguments)
{
	closefrom(STDERR_FILENO + 1);
}

/* pile COUNT MS: children, MS apart, that nobody reaps. Then it exits. */
static void step_pile(char **arguments)
{
	for (long i = number(arguments[0]); i > 0; i--) {
		if (!fork())
			run_steps(arguments + 2);
		sleep_ms(number(arguments[1]));
	}
	_exit(0);
}

/* queue-messages MB: they stay in the kernel's memory for as long as the IPC namespace does. */
static void step_queue_messages(char **arguments)
{
	const struct {
		long type;
		char text[8000];
	} message = { .type = 1 };

	for (long i = number(arguments[0]) * 128; i > 0; i--)
		require(!msgsnd(msgget(IPC_PRIVATE, 0600), &message, sizeof(message.text), 0),
			"msgsnd");
}

static void *take_steps(void *words)
{
	run_steps(words);
}

static void step_end_thread(char **arguments)
{
	pthread_exit(NULL);
}

/* apart COUNT STEP... end-thread: so many threads take those steps, and end. This one goes on. */
static void step_apart(char **arguments)
{
	long count = number(*arguments++);
	pthread_t threads[16];

	require(count <= 16, "apart");
	for (long i = 0; i < count; i++)
		require(!pthread_create(&threads[i], NULL, take_steps, arguments),
			"pthread_create");
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	while (strcmp(*arguments++, "end-thread") != 0)
		;
	run_steps(arguments);
}

/* Prints this thread's runtime, waiting and time slices. */
static void step_schedstat(char **arguments)
{
	int fd = open("/proc/thread-self/schedstat", O_RDONLY);
	char line[128] = "";

	require(read(fd, line, sizeof(line) - 1) > 0, "schedstat");
	close(fd);
	fputs(line, stdout);
}

/* A child goes on. Prints its bytes read and written and its context switches, by wait4. */
static void step_rusage(char **arguments)
{
	struct rusage usage;

	if (!fork())
		return;
	require(wait4(-1, NULL, 0, &usage) > 0, "wait4");
	printf("%ld %ld %ld %ld\n", usage.ru_inblock * 512, usage.ru_oublock * 512, usage.ru_nvcsw,
	       usage.ru_nivcsw);
	_exit(0);
}

const struct step activity_steps[] = {
	{ "write", 2, step_write },
	{ "read", 2, step_read },
	{ "tell", 2, step_tell },
	{ "open", 2, step_open },
	{ "close-others", 0, step_close_others },
	{ "pile", 2, step_pile },
	{ "queue-messages", 1, step_queue_messages },
	{ "apart", 1, step_apart },
	{ "end-thread", 0, step_end_thread },
	{ "schedstat", 0, step_schedstat },
	{ "rusage", 0, step_rusage },
	{ 0 },
};
