// SPDX-License-Identifier: MIT
#include "stacks/helper/serve.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "stacks/helper/confine.h"
#include "stacks/helper/unwind.h"

int serve_main(int argc, char **argv)
{
	static _Alignas(struct stack_record) char message[MAX_STACK_RECORD_BYTES];
	static struct answer answer;
	const struct stack_record *stack = (const struct stack_record *)message;

	if (confine())
		return EXIT_FAILURE;
	while (recv(HELPER_SOCKET, message, sizeof(message), 0) > 0) {
		struct modules modules;
		int fds[MAX_MAPPINGS];

		for (size_t i = 0; i < stack->mapping_count; i++)
			fds[i] = protocol_receive_file(HELPER_SOCKET);
		modules_open(&modules, stack, fds);
		unwind(&modules, &answer);
		/* No file stays open or mapped, or its mount would be busy. */
		modules_close(&modules);
		send(HELPER_SOCKET, &answer, sizeof(answer), MSG_NOSIGNAL);
	}
	return EXIT_SUCCESS;
}

/* A static build links libdw's calls to dlopen(), which are for debuginfod, to this. */
void *refuse_dlopen(const char *file, int mode) __asm__("__wrap_dlopen");

void *refuse_dlopen(const char *file, int mode)
{
	return NULL;
}
