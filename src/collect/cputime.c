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
