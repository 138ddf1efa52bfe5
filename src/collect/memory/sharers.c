// SPDX-License-Identifier: MIT
#include "collect/memory/sharers.h"

#define LEAST_KB 4096

void sharers_add(struct sharers *sharers, struct sharer process)
{
	if (process.rss_kb < LEAST_KB)
		return;
	sharers->at = grow_array(sharers->at, sharers->count, sizeof(process));
	sharers->at[sharers->count++] = process;
}

struct sharer sharers_sum(const struct sharers *sharers, int64_t env_end)
{
	struct sharer sum = { .env_end = env_end };

	for (size_t i = 0; i < sharers->count; i++) {
		const struct sharer *member = &sharers->at[i];

		if (member->env_end != env_end)
			continue;
		sum.count++;
		sum.pid += member->pid;
		sum.rss_kb += member->rss_kb;
		sum.minor_faults += member->minor_faults;
	}
	return sum;
}
