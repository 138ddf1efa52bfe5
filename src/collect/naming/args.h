/* SPDX-License-Identifier: MIT */
/* A process's arguments as the Cmdline cell, and as the name that --name argv0 asks for. */
#pragma once

#include "collect/backend.h"

struct args {
	char line[CMDLINE_BYTES + 1];
	char name[CMDLINE_BYTES + 1];
};

/* From NUL-separated bytes. */
void args_parse(struct args *args, const char *raw, size_t bytes);

/* The arguments in a process's latest live row. One block, for free(). */
struct kept_args;

/*
 * Returns false if the arguments cannot be read. For a live process it runs under guard_run(), and
 * updates *kept. An exit without arguments of its own uses *kept; `kept` may then be NULL.
 */
bool args_load(struct args *args, const struct process *process, struct kept_args **kept);
