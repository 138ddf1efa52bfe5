// SPDX-License-Identifier: MIT
#include "findings/crashes/exit_reason.h"

#include <stdio.h>
#include <string.h>

void exit_reason_from_row(struct exit_reason *exit_reason, const struct row *row)
{
	*exit_reason = (struct exit_reason){
		.cause = row->cause,
		.signal = row->signal,
		.exit_code = row->exit_code,
		.oom_kill = row_is_oom_kill(row),
	};
	if (row->fault_site) {
		/* Of a name too long, keep the end with the offset. */
		size_t length = strlen(row->fault_site);

		snprintf(exit_reason->site, sizeof(exit_reason->site), "%s",
			 row->fault_site + length - MIN(length, sizeof(exit_reason->site) - 1));
	}
	if (row->killer_comm && row->killer_pid != row->pid)
		snprintf(exit_reason->killer, sizeof(exit_reason->killer), "%s", row->killer_comm);
}

int exit_reason_compare(const struct exit_reason *a, const struct exit_reason *b)
{
	int order = strcmp(signal_name(a->signal), signal_name(b->signal));

	if (!order)
		order = strcmp(a->site, b->site);
	if (!order)
		order = strcmp(a->killer, b->killer);
	return order ? order : descending(b->exit_code, a->exit_code);
}

bool exit_reason_equal(const struct exit_reason *a, const struct exit_reason *b)
{
	return a->cause == b->cause && a->signal == b->signal && a->exit_code == b->exit_code &&
	       strcmp(a->site, b->site) == 0 && strcmp(a->killer, b->killer) == 0;
}
