/* SPDX-License-Identifier: MIT */
/* How a process ended, kept beyond the life of its row. */
#pragma once

#include "base/buffer.h"
#include "model/row.h"

struct exit_reason {
	int64_t cause;
	int64_t signal;
	int64_t handled_signal;
	int64_t exit_code;
	int64_t memory_max_kb; /* the limit at which it was OOM-killed; or 0 */
	bool is_crash;
	bool oom_kill;
	bool stack_overflow;
	char site[96]; /* empty if unknown */

	/* Both are empty unless another process sent the signal. */
	char killer_comm[16];
	char killer[64]; /* its Program */
};

/* For processes that ended in more ways than are kept apart. */
#define NO_EXIT_REASON ((struct exit_reason){ UNKNOWN, UNKNOWN, UNKNOWN, .exit_code = UNKNOWN })

void exit_reason_from_row(struct exit_reason *exit_reason, const struct row *row);

/* The signal that killed the process, or that it handled before it exited; or UNKNOWN. */
static inline int64_t exit_reason_signal(const struct exit_reason *reason)
{
	return known(reason->signal) ? reason->signal : reason->handled_signal;
}

/* As for qsort(): by the signal's name, then the site. */
int exit_reason_compare(const struct exit_reason *a, const struct exit_reason *b);
bool exit_reason_equal(const struct exit_reason *a, const struct exit_reason *b);

/* Appends to the key of a hash table what exit_reason_equal() compares. */
void exit_reason_add_to_key(struct buffer *key, const struct exit_reason *reason);
