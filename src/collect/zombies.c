// SPDX-License-Identifier: MIT
#include "collect/zombies.h"

#include <stdlib.h>

struct parent {
	int64_t pid;
	int64_t zombies;
};

void zombies_add(struct zombies *zombies, int64_t ppid)
{
	struct parent *parent = sorted_get(&zombies->parents, ppid, sizeof(*parent));

	parent->zombies++;
}

int64_t zombies_of(struct zombies *zombies, int64_t pid)
{
	const struct parent *parent = sorted_find(&zombies->parents, pid, sizeof(*parent));

	return parent ? parent->zombies : 0;
}

void zombies_clear(struct zombies *zombies)
{
	free(zombies->parents.at);
	*zombies = (struct zombies){ 0 };
}
