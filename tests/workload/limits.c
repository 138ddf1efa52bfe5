// SPDX-License-Identifier: MIT
/* Steps that run into a limit, and go on. */
#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

/* use-up-files MS: opens descriptors, MS apart, until it is refused. */
static void step_use_up_files(char **arguments)
{
	while (dup(STDOUT_FILENO) >= 0)
		sleep_ms(number(arguments[0]));
	require(errno == EMFILE, "dup");
}

/* use-up-forks COUNT: starts children until it has been refused so often. They end with it. */
static void step_use_up_forks(char **arguments)
{
	for (long refusals = number(arguments[0]); refusals > 0;) {
		pid_t child = fork();

		if (child < 0)
			refusals--;
		if (child)
			continue;
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, "child");
		pause();
	}
}

/* reread FILE: through the page cache, for ever. */
static void step_reread(char **arguments)
{
	static char block[1 << 16];
	int fd = open(arguments[0], O_RDONLY);

	require(fd >= 0, arguments[0]);
	for (;;)
		if (read(fd, block, sizeof(block)) <= 0)
			lseek(fd, 0, SEEK_SET);
}

/* overflow-listener COUNT: so many clients of a server on loopback that never accepts. */
static void step_overflow_listener(char **arguments)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t length = sizeof(address);
	int server = socket(AF_INET, SOCK_STREAM, 0);

	require(!bind(server, &address, length) && !listen(server, 1) &&
			!getsockname(server, &address, &length),
		"listen");
	for (long i = number(arguments[0]); i > 0; i--)
		require(!connect(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), &address,
				 length) ||
				errno == EINPROGRESS,
			"connect");
}

/* Waits for ever in io_uring for a pipe, which some kernels book as a wait for I/O. */
static void step_idle_in_uring(char **arguments)
{
	struct io_uring_params ring = { 0 };
	int fd = (int)syscall(SYS_io_uring_setup, 1, &ring), ends[2] = { -1, -1 };
	struct io_uring_sqe *request;
	char *queue, byte;

	require(fd >= 0 && !pipe(ends), "io_uring_setup");
	queue = mmap(NULL, ring.sq_off.array + sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		     IORING_OFF_SQ_RING);
	request = mmap(NULL, sizeof(*request), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		       IORING_OFF_SQES);
	require(queue != MAP_FAILED && request != MAP_FAILED, "mmap");
	*request = (struct io_uring_sqe){
		.opcode = IORING_OP_READ, .fd = ends[0], .addr = (__u64)&byte, .len = 1
	};
	*(unsigned int *)(queue + ring.sq_off.tail) = 1;
	syscall(SYS_io_uring_enter, fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0);
}

const struct step limit_steps[] = {
	{ "use-up-files", 1, step_use_up_files },
	{ "use-up-forks", 1, step_use_up_forks },
	{ "reread", 1, step_reread },
	{ "overflow-listener", 1, step_overflow_listener },
	{ "idle-in-uring", 0, step_idle_in_uring },
	{ 0 },
};
