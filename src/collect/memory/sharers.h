/* SPDX-License-Identifier: MIT */
/*
 * Which processes may share pages through a fork. A child has its environment at the same address
 * as its parent, until one of them calls exec, so that address names the family.
 */
#pragma once

#include "base/base.h"

/* One process, or the sum of a family. */
struct sharer {
	int64_t env_end;
	int64_t count; /* only in a sum */
	int64_t pid;
	int64_t rss_kb;
	int64_t minor_faults;
};

/* The processes of the latest listing. All zeroes is empty; to empty it again, set `count` to 0. */
struct sharers {
	struct sharer *at;
	size_t count;
};

/* Ignores a process that is too small to change a large process's PSS. */
void sharers_add(struct sharers *sharers, struct sharer process);

struct sharer sharers_sum(const struct sharers *sharers, int64_t env_end);
