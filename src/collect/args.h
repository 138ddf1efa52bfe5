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

/* Returns false if they cannot be had. */
bool args_load(struct args *args, const struct process *process);
