/* SPDX-License-Identifier: MIT */
/* Remembers the service of each cgroup, which takes longer to work out than a row takes to read. */
#pragma once

/* All zeroes is empty. */
struct services {
	struct known_cgroup *all;
};

/* As service_of_cgroup(). The name lasts until the next call. */
const char *services_find(struct services *services, const char *cgroup);
void services_clear(struct services *services);
