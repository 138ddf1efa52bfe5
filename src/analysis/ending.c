// SPDX-License-Identifier: MIT
#include "analysis/ending.h"

#include <stdio.h>
#include <string.h>

void ending_from_row(struct ending *ending, const struct row *row)
{
	*ending = (struct ending){
		.cause = row->cause,
		.signal = row->signal,
		.exit_code = row->exit_code,
	};
	if (row->fault_site) {
		/* Of a name too long, keep the end with the offset. */
		size_t length = strlen(row->fault_site);

		snprintf(ending->site, sizeof(ending->site), "%s",
			 row->fault_site + length - MIN(length, sizeof(ending->site) - 1));
	}
	if (row->killer_comm && row->killer_pid != row->pid)
		snprintf(ending->killer, sizeof(ending->killer), "%s", row->killer_comm);
}

bool ending_equal(const struct ending *a, const struct ending *b)
{
	return a->cause == b->cause && a->signal == b->signal && a->exit_code == b->exit_code &&
	       strcmp(a->site, b->site) == 0 && strcmp(a->killer, b->killer) == 0;
}
