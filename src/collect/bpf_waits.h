/* SPDX-License-Identifier: MIT */
/* The sleeping threads that the list_waits program finds, for the live rows of their processes. */
#pragma once

#include "collect/bpf_hooks.h"
#include "collect/waits.h"

/* All zeroes is empty. */
struct bpf_waits {
	struct waits waits;
	struct buffer text;
	struct listed_wait *listed; /* by PID */
	size_t count;
};

/* After the processes have been listed. With `all`, not only the threads that are blocked. */
int bpf_waits_list(struct bpf_waits *waits, const struct bpf_hooks *hooks, bool all);
void bpf_waits_fill_row(struct bpf_waits *waits, int64_t pid, struct row *row);
void bpf_waits_free(struct bpf_waits *waits);
