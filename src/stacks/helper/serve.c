// SPDX-License-Identifier: MIT
#include "stacks/helper/serve.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "stacks/helper/confine.h"
#include "stacks/helper/java.h"
#include "stacks/helper/symbols.h"
#include "stacks/helper/unwind.h"
#include "stacks/splice.h"

#define JAVA_REPORT_BYTES (256 << 10) /* the frames are near its beginning */
#define NEXT_THREAD_NS (100 * NS_PER_MS)

/* Closes `fd`. */
static void add_java_frames(struct answer *answer, int fd, int64_t pid)
{
	static char report[JAVA_REPORT_BYTES];
	ssize_t bytes = read(fd, report, sizeof(report) - 1);
	char *frames, *both;

	close(fd);
	report[MAX(bytes, 0)] = '\0';
	frames = java_frames(report, pid);
	both = stack_splice(answer->text, frames);
	snprintf(answer->text, sizeof(answer->text), "%s", both);
	free(both);
	free(frames);
}

static void name_stack(struct modules *modules, const struct stack_record *stack,
		       struct answer *answer)
{
	int fds[MAX_MAPPINGS], java_report = -1;

	for (size_t i = 0; i < stack->mapping_count; i++) {
		fds[i] = protocol_receive_file(HELPER_SOCKET);
		if (raw_stack_mappings(stack)[i].flags & MAPPING_ROOT) {
			java_report = fds[i];
			fds[i] = -1;
		}
	}
	modules_open(modules, stack, fds);
	unwind(modules, answer);
	if (java_report >= 0)
		add_java_frames(answer, java_report, stack->own_pid);
}

static void find_symbols(const struct symbol_request *request)
{
	int fd = protocol_receive_file(HELPER_SOCKET);
	struct symbol_answer answer;

	symbols_find(fd, request, &answer);
	close(fd);
	send(HELPER_SOCKET, &answer, sizeof(answer), MSG_NOSIGNAL);
}

static bool is_next_stack_due(void)
{
	const struct timespec patience = to_timespec(NEXT_THREAD_NS);

	return ppoll(&(struct pollfd){ .fd = HELPER_SOCKET, .events = POLLIN }, 1, &patience,
		     NULL) > 0;
}

/* A file that stays open or mapped keeps its mount busy, unless a living process does so too. */
int serve_main(int argc, char **argv)
{
	static _Alignas(struct stack_record) char message[MAX_STACK_RECORD_BYTES];
	static struct modules modules;
	static struct answer answer;
	const struct stack_record *stack = (const struct stack_record *)message;

	if (confine())
		return EXIT_FAILURE;
	while (recv(HELPER_SOCKET, message, sizeof(message), 0) > 0) {
		if (stack->request.reason == STACK_NONE) {
			find_symbols((const struct symbol_request *)message);
			continue;
		}
		name_stack(&modules, stack, &answer);
		if (stack->request.reason == STACK_AT_DEATH)
			modules_close(&modules);
		send(HELPER_SOCKET, &answer, sizeof(answer), MSG_NOSIGNAL);
		if (modules.dwfl && !is_next_stack_due())
			modules_close(&modules);
	}
	return EXIT_SUCCESS;
}

/* A static build links libdw's calls to dlopen(), which are for debuginfod, to this. */
void *refuse_dlopen(const char *file, int mode) __asm__("__wrap_dlopen");

void *refuse_dlopen(const char *file, int mode)
{
	return NULL;
}
