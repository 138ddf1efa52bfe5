/* SPDX-License-Identifier: MIT */
/* What `gossip-bpf stack` prints. */
#pragma once

#include <stdio.h>

#include "collect/threads/look.h"

struct seen_process {
	int64_t pid;
	const char *name;
	int64_t for_ns;
	struct threads threads; /* sorted */
};

void stack_print_text(const struct seen_process *process, FILE *out);
void stack_print_json(const struct seen_process *process, FILE *out);
