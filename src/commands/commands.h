/* SPDX-License-Identifier: MIT */
/* The table of commands, from which --help, the manual page and the completions are made. */
#pragma once

#include "commands/options.h"

struct subcommand {
	const char *name; /* empty for recording, which needs none */
	const char *operands;
	const char *summary;
	const struct syntax *syntax;
	/* Takes the command line from its own name on, and returns the exit status. */
	int (*main)(int argc, char **argv);
	int failure; /* the exit status when memory runs out, or output cannot be written */
};

/* Recording is first, and NULL is last. Each is defined in the main.c of its folder. */
extern const struct subcommand *const commands[];

/* Lists every command but recording, for `gossip-bpf --help`. */
void commands_print(void);
