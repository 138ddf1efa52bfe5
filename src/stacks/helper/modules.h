/* SPDX-License-Identifier: MIT */
/* The files that a stack points into, as libdw's modules. */
#pragma once

#include <elfutils/libdwfl.h>

#include "stacks/raw_stack.h"

#define BUILD_ID_BYTES 32

struct module {
	const struct mapping *mapping;
	uint64_t bias;	   /* an address in the process, less the same address in the file */
	Dwfl_Module *dwfl; /* NULL without the file */
	char build_id[2 * BUILD_ID_BYTES + 1];
};

struct modules {
	const struct stack_record *stack;
	Dwfl *dwfl;
	struct module at[MAX_MAPPINGS];
};

/* Takes a descriptor, or -1, for each mapping. */
void modules_open(struct modules *modules, const struct stack_record *stack, const int *fds);
void modules_close(struct modules *modules);

/* NULL if no code is there. */
struct module *modules_find(struct modules *modules, uint64_t address);
