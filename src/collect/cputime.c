// SPDX-License-Identifier: MIT
#include "collect/cputime.h"

struct cpu_split cputime_split(const struct cputime *time)
{
	int64_t runtime = time->runtime_ns, system = 0;

	if (time->ticked.system_ns)
		system = (int64_t)((__int128)runtime * time->ticked.system_ns /
				   cpu_split_total(time->ticked));
	system = MAX(system, time->shown.system_ns);
	system = MIN(system, MAX(runtime - time->shown.user_ns, 0));
	return (struct cpu_split){ .user_ns = runtime - system, .system_ns = system };
}

void cputime_fill_row(struct cputime time, struct cpu_split *written, struct row *row)
{
	if (time.partial) {
		time.runtime_ns = MAX(time.runtime_ns, cpu_split_total(*written));
		/* The scheduler has accounted no time yet, though the process has run. */
		if (!time.runtime_ns)
			return;
	} else {
		if (cpu_split_total(*written) > cpu_split_total(time.shown))
			time.shown = *written;
		*written = cputime_split(&time);
		row->user_ns = written->user_ns;
		row->system_ns = written->system_ns;
	}
	row->runtime_ns = time.runtime_ns;
	row->process_time_us = (time.runtime_ns + NS_PER_US / 2) / NS_PER_US;
}
