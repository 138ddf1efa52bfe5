/* SPDX-License-Identifier: MIT */
/* What the commands that look at one living process share. */
#pragma once

#include <stdio.h>

#include "collect/threads/look.h"
#include "commands/options.h"

struct living_options {
	int64_t for_ns;
	bool json;
	bool debug;
};

/* From the command's one operand, which may be the ID of any of its threads. Logs its errors. */
int living_find_process(const char *command, const struct words *operands, int64_t *pid);

/* Close it either way. If the programs were refused, probe_refusal() says why. */
int living_open(struct looker *looker, bool debug);
void living_close(struct looker *looker);

/* One line for each frame of a Stack cell, which may be NULL. Returns how many there were. */
size_t living_print_stack(const char *cell, FILE *out);
