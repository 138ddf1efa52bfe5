// SPDX-License-Identifier: MIT
#include "stacks/client.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define STOP_WAIT_MS 100

/* The helper's only environment variable: the program may need it to start. */
static char *find_library_path(void)
{
	char **variable = environ;

	while (*variable && strncmp(*variable, "LD_LIBRARY_PATH=", strlen("LD_LIBRARY_PATH=")) != 0)
		variable++;
	return *variable;
}

/* With an exec, so the helper has none of the recorder's memory, such as other users' stacks. */
static int spawn(pid_t *pid, int socket)
{
	char program[] = "gossip-bpf", command[] = HELPER_COMMAND;
	char *argv[] = { program, command, NULL }, *environment[] = { find_library_path(), NULL };
	posix_spawn_file_actions_t actions;
	int err;

	posix_spawn_file_actions_init(&actions);
	err = posix_spawn_file_actions_adddup2(&actions, socket, HELPER_SOCKET);
	if (!err)
		err = posix_spawn(pid, "/proc/self/exe", &actions, NULL, argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	return -err;
}

static int start(struct helper *helper)
{
	int ends[2], err;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;
	err = spawn(&helper->pid, ends[1]);
	close(ends[1]);
	if (err) {
		close(ends[0]);
		helper->pid = 0;
		return err;
	}
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	helper->socket = ends[0];
	return 0;
}

void helper_stop(struct helper *helper)
{
	if (!helper->pid)
		return;
	/* An idle helper exits by itself at end of file. */
	shutdown(helper->socket, SHUT_WR);
	poll(&(struct pollfd){ .fd = helper->socket }, 1, STOP_WAIT_MS);
	close(helper->socket);
	kill(helper->pid, SIGKILL);
	waitpid(helper->pid, NULL, 0);
	helper->pid = 0;
	helper->ended_cpu_ns = helper->cpu_ns;
}

static int wait_until(const struct helper *helper, short event, int64_t deadline_ns)
{
	struct pollfd waits[] = { { .fd = helper->socket, .events = event },
				  { .fd = helper->cancel_fd, .events = POLLIN } };
	int64_t ms = (deadline_ns - clock_ns(CLOCK_MONOTONIC)) / NS_PER_MS;

	if (poll(waits, ARRAY_SIZE(waits), (int)MAX(ms, 0)) <= 0)
		return -ETIMEDOUT;
	return waits[1].revents ? -ECANCELED : 0;
}

/* Also closes `fd`. */
static int give_file(const struct helper *helper, int fd, int64_t deadline_ns)
{
	int err = wait_until(helper, POLLOUT, deadline_ns);

	if (!err)
		err = protocol_send_file(helper->socket, fd);
	if (fd >= 0)
		close(fd);
	return err;
}

static bool fits_cell(const char *text, size_t limit)
{
	return memchr(text, '\0', limit) && text_cell_bytes(text) <= limit;
}

static int open_asked_file(const struct helper *helper, const struct stack_record *stack,
			   const struct answer *request)
{
	if (request->kind == ANSWER_NEEDS_FILE)
		return files_open_debug(request->text);
	return request->mapping < stack->mapping_count
		       ? files_open_linked(&raw_stack_mappings(stack)[request->mapping],
					   request->text, &helper->access)
		       : -1;
}

static int await_frames(const struct helper *helper, const struct stack_record *stack,
			struct answer *answer, int64_t deadline_ns)
{
	for (;;) {
		int err = wait_until(helper, POLLIN, deadline_ns);

		if (err)
			return err;
		if (recv(helper->socket, answer, sizeof(*answer), 0) != sizeof(*answer) ||
		    !fits_cell(answer->text, sizeof(answer->text)) ||
		    !fits_cell(answer->build_ids, sizeof(answer->build_ids)))
			return -EPROTO;
		if (answer->kind == ANSWER_FRAMES)
			return 0;
		if (clock_ns(CLOCK_MONOTONIC) > deadline_ns)
			return -ETIMEDOUT;
		err = give_file(helper, open_asked_file(helper, stack, answer), deadline_ns);
		if (err)
			return err;
	}
}

static int send_stack(struct helper *helper, const struct stack_record *stack)
{
	/* An idle helper's socket is readable only if the helper has died. */
	if (helper->pid && (helper->uid != stack->uid || helper->euid != stack->euid ||
			    poll(&(struct pollfd){ .fd = helper->socket, .events = POLLIN }, 1, 0)))
		helper_stop(helper);
	if (!helper->pid) {
		int err = start(helper);

		if (err)
			return err;
		helper->uid = stack->uid;
		helper->euid = stack->euid;
	}
	return send(helper->socket, stack, raw_stack_bytes(stack), MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int helper_ask(struct helper *helper, const struct stack_record *stack, struct answer *answer)
{
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + HELPER_PATIENCE_NS;
	const struct mapping *mappings = raw_stack_mappings(stack);
	int fds[MAX_MAPPINGS], unopened = 0, err;
	size_t count = stack->mapping_count;
	clockid_t cpu_clock;

	/* Open the files first: a test may delete its program as soon as that has died. */
	for (size_t i = 0; i < count; i++) {
		fds[i] = files_open_mapped(stack, &mappings[i], &helper->access);
		unopened += fds[i] < 0 && mapping_name(&mappings[i]);
	}
	err = send_stack(helper, stack);
	for (size_t i = 0; i < count; i++)
		if (!err)
			err = give_file(helper, fds[i], deadline_ns);
		else if (fds[i] >= 0)
			close(fds[i]);
	if (!err)
		err = await_frames(helper, stack, answer, deadline_ns);
	if (helper->pid && !clock_getcpuclockid(helper->pid, &cpu_clock))
		helper->cpu_ns = helper->ended_cpu_ns + MAX(clock_ns(cpu_clock), 0);
	if (err)
		helper_stop(helper);
	return err ? err : unopened;
}

int helper_find_symbols(struct helper *helper, int fd, const struct symbol_request *request,
			struct symbol_answer *answer)
{
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + HELPER_PATIENCE_NS;
	int err = helper->pid ? 0 : start(helper);

	if (!err && send(helper->socket, request, sizeof(*request), MSG_NOSIGNAL) < 0)
		err = -errno;
	if (err) {
		close(fd);
		return err;
	}
	err = give_file(helper, fd, deadline_ns) ?: wait_until(helper, POLLIN, deadline_ns);
	if (!err && recv(helper->socket, answer, sizeof(*answer), 0) != sizeof(*answer))
		err = -EPROTO;
	return err;
}
