// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "base/log.h"
#include "base/streams.h"
#include "commands/commands.h"
#include "stacks/helper/serve.h"
#include "stacks/protocol.h"

static const struct subcommand *find_command(const char *word)
{
#if WITH_STACKS
	static const struct subcommand helper = { .main = serve_main, .failure = EXIT_FAILURE };

	if (strcmp(word, HELPER_COMMAND) == 0)
		return &helper;
#endif
	for (const struct subcommand *const *at = commands; *at; at++)
		if (strcmp(word, (*at)->name) == 0)
			return *at;
	return commands[0];
}

int main(int argc, char **argv)
{
	const struct subcommand *command = find_command(argc > 1 ? argv[1] : "");
	int status, skip = command != commands[0];

	streams_reserve();
	streams_wait_for_stdout();
	out_of_memory_status = command->failure;
	status = command->main(argc - skip, argv + skip);
	if (fflush(stdout) || ferror(stdout)) {
		log_errno(errno, "cannot write to standard output");
		return command->failure;
	}
	return status;
}
