/* SPDX-License-Identifier: MIT */
/* The files that a stack points into, as libdw's modules. */
#pragma once

#include <elfutils/libdwfl.h>

#include "stacks/helper/zstd.h"
#include "stacks/raw_stack.h"

#define BUILD_ID_HEX_BYTES 65
#define MAX_CODE_FILES (4 * MAX_MAPPINGS)

/* One file at one place in a process. */
struct code_file {
	struct file_id id;
	uint64_t bias;
	Dwfl_Module *dwfl;
	char build_id[BUILD_ID_HEX_BYTES];
	size_t mapping_index; /* in the latest stack that pointed into it */

	/* debug_file.c's own */
	Elf *debug_elf;
	Dwarf *own_dwarf;
	struct expanded expanded;
	bool was_expanded;
};

/* One mapping of a stack. */
struct module {
	const struct mapping *mapping;
	uint64_t bias;		/* an address in the process, less the same address in the file */
	struct code_file *file; /* NULL if it could not be opened */
	char build_id[BUILD_ID_HEX_BYTES];
};

/* All zeroes is closed. */
struct modules {
	const struct stack_record *stack;
	struct module at[MAX_MAPPINGS];

	/* These serve all stacks of one process, since reading a file's tables takes long. */
	struct process_id process;
	Dwfl *dwfl;
	struct code_file files[MAX_CODE_FILES];
	size_t file_count;
	bool is_attached; /* unwind.c's own, like `walk` */
	struct walk *walk;
};

/* Takes over a descriptor, or -1, for each mapping. */
void modules_open(struct modules *modules, const struct stack_record *stack, const int *fds);
void modules_close(struct modules *modules);

/* NULL if no code is there. */
struct module *modules_find(struct modules *modules, uint64_t address);
