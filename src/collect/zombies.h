/* SPDX-License-Identifier: MIT */
/* How many dead children each process has not reaped, as of one listing. */
#pragma once

#include "base/sorted.h"

/* All zeroes is empty. */
struct zombies {
	struct sorted parents;
};

void zombies_add(struct zombies *zombies, int64_t ppid);
int64_t zombies_of(struct zombies *zombies, int64_t pid);
void zombies_clear(struct zombies *zombies);
