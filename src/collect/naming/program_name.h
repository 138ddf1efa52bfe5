/* SPDX-License-Identifier: MIT */
/* The Program and Program_Folder cells, from what an exec was given. */
#pragma once

#include <limits.h>

#include "base/base.h"
#include "record.h"

#define PROGRAM_BYTES (2 * (NAME_MAX + 1))

/* NUL-terminated words, one after another. The last may have been cut. */
struct arg_list {
	const char *at;
	const char *end;
};

/* NULL at the end, and for a word that was cut. */
const char *arg_list_next(struct arg_list *args);

/* What an exec was given. `exe`, `folder` and `parent_comm` may be NULL. */
struct exec_facts {
	const char *path;
	struct arg_list args;
	const char *exe;    /* the file that was loaded */
	const char *folder; /* the working directory */
	const char *parent_comm;
};

/* In place of the folder of a program that was run through a descriptor, or /proc/self/exe. */
#define FOLDER_OF_EXE "?"

struct program_name {
	char name[PROGRAM_BYTES];
	char folder[FOLDER_BYTES]; /* empty if it is unknown, or one of the system's bin folders */
};

/* Returns false if `exec` holds no name. */
bool program_name_from(struct program_name *program, const struct exec_facts *exec);

/* `exe` is the Exe cell, or NULL. */
bool program_name_from_exe(struct program_name *program, const char *exe);

/* Whether this is the ./run of runit, s6 or daemontools, which is named after its folder. */
bool program_is_run_script(const struct exec_facts *exec);
