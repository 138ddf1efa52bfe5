// SPDX-License-Identifier: MIT
#include "collect/memory/sharers.h"

#define LEAST_KB 4096

void sharers_add(struct sharers *sharers, struct sharer process)
{
	if (process.rss_kb < LEAST_KB)
		return;
	if (sharers->count == sharers->room) {
		sharers->room = 2 * sharers->room + 16;
		sharers->at = xreallocarray(sharers->at, sharers->room, sizeof(process));
	}
	sharers->at[sharers->count++] = process;
}

struct sharer sharers_sum(const struct sharers *sharers, int64_t env_end)
{
	struct sharer sum = { .env_end = env_end };

	for (size_t i = 0; i < sharers->count; i++) {
		const struct sharer *one = &sharers->at[i];

		if (one->env_end != env_end)
			continue;
		sum.count++;
		sum.pid += one->pid;
		sum.rss_kb += one->rss_kb;
		sum.minor_faults += one->minor_faults;
	}
	return sum;
}
