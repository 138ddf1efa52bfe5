// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "base/log.h"
#include "base/streams.h"
#include "cli/commands.h"
#include "symbols/protocol.h"
#include "unwind/serve.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	int failure; /* its status when memory runs out, or output cannot be written */
} commands[] = {
	{ "", record_main, EXIT_FAILURE },
	{ "report", report_main, EXIT_FAILURE },
	{ "check", check_main, STATUS_CANNOT_JUDGE },
	{ "export", export_main, EXIT_FAILURE },
	{ "ps", ps_main, EXIT_FAILURE },
	{ "top", top_main, EXIT_FAILURE },
	{ "mem", mem_main, EXIT_FAILURE },
	{ "maps", maps_main, EXIT_FAILURE },
#if WITH_STACKS
	{ HELPER_COMMAND, serve_main, EXIT_FAILURE },
#endif
};

int main(int argc, char **argv)
{
	const struct command *command = commands;
	int status, skip;

	for (size_t i = 1; i < ARRAY_SIZE(commands) && argc > 1; i++)
		if (strcmp(argv[1], commands[i].name) == 0)
			command = &commands[i];
	skip = command != commands;
	streams_reserve();
	streams_wait_for_stdout();
	out_of_memory_status = command->failure;
	status = command->run(argc - skip, argv + skip);
	if (fflush(stdout) || ferror(stdout)) {
		log_errno(errno, "cannot write to standard output");
		return command->failure;
	}
	return status;
}
