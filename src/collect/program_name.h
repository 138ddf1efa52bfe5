/* SPDX-License-Identifier: MIT */
/* The Program cell, from what an exec was given. */
#pragma once

#include <limits.h>

#include "collect/interpreters.h"

#define PROGRAM_BYTES (2 * (NAME_MAX + 1))

/* The last three may be NULL. */
struct exec_facts {
	const char *path;
	struct arg_list args;
	const char *exe;    /* the file that was loaded */
	const char *folder; /* the working directory */
	const char *parent_comm;
};

/* Returns false if they hold no name. */
bool program_name_from(char name[PROGRAM_BYTES], const struct exec_facts *exec);

/* Whether the name will take `folder`. */
bool program_name_needs_folder(const struct exec_facts *exec);
