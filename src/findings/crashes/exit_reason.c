// SPDX-License-Identifier: MIT
#include "findings/crashes/exit_reason.h"

#include <stdio.h>
#include <string.h>

void exit_reason_from_row(struct exit_reason *exit_reason, const struct row *row)
{
	*exit_reason = (struct exit_reason){
		.cause = row->cause,
		.signal = row->signal,
		.handled_signal = row->handled_signal,
		.exit_code = row->exit_code,
		.memory_max_kb = MAX(row->memory_max, 0),
		.is_crash = row_is_crash(row),
		.oom_kill = row_is_oom_kill(row),
		.stack_overflow = row->stack_overflow > 0,
	};
	if (row->fault_site) {
		/* Of a name too long, keep the end with the offset. */
		size_t length = strlen(row->fault_site);

		snprintf(exit_reason->site, sizeof(exit_reason->site), "%s",
			 row->fault_site + length - MIN(length, sizeof(exit_reason->site) - 1));
	}
	if (!row->killer_comm || row->killer_pid == row->pid)
		return;
	snprintf(exit_reason->killer_comm, sizeof(exit_reason->killer_comm), "%s",
		 row->killer_comm);
	snprintf(exit_reason->killer, sizeof(exit_reason->killer), "%s",
		 row->killer_program ?: row->killer_comm);
}

/* It is chance which instruction of an endless recursion finds the stack full. */
static const char *telling_site(const struct exit_reason *reason)
{
	return reason->stack_overflow ? "stack" : reason->site;
}

int exit_reason_compare(const struct exit_reason *a, const struct exit_reason *b)
{
	int order = strcmp(signal_name(exit_reason_signal(a)), signal_name(exit_reason_signal(b)));

	if (!order)
		order = strcmp(telling_site(a), telling_site(b));
	if (!order)
		order = strcmp(a->killer, b->killer);
	return order ? order : descending(b->exit_code, a->exit_code);
}

bool exit_reason_equal(const struct exit_reason *a, const struct exit_reason *b)
{
	return a->cause == b->cause && a->signal == b->signal &&
	       a->handled_signal == b->handled_signal && a->exit_code == b->exit_code &&
	       a->memory_max_kb == b->memory_max_kb &&
	       strcmp(telling_site(a), telling_site(b)) == 0 && strcmp(a->killer, b->killer) == 0;
}

void exit_reason_add_to_key(struct buffer *key, const struct exit_reason *reason)
{
	const int64_t numbers[] = { reason->cause, reason->signal, reason->handled_signal,
				    reason->exit_code, reason->memory_max_kb };

	buffer_append(key, numbers, sizeof(numbers));
	buffer_append(key, telling_site(reason), strlen(telling_site(reason)) + 1);
	buffer_append(key, reason->killer, strlen(reason->killer) + 1);
}
