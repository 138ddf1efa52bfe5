/* SPDX-License-Identifier: MIT */
/* What each program in each cgroup used in the latest sample, to say whom a limit held back. */
#pragma once

#include "findings/identity.h"
#include "pipeline/entities.h"

/* The processes that have one program, one parent's program, and the same cgroups. */
struct cgroup_member {
	UT_hash_handle hh;
	struct identity identity;
	char *parent; /* each of these three may be NULL */
	char *cgroup;
	char *cgroup_v1;
	int64_t holders; /* the processes that point to it */

	struct member_use {
		int64_t processes;
		int64_t further_threads;
		int64_t runnable_ns;
		int64_t rss_kb;
		int64_t read_bytes;
		int64_t dirtied_bytes;
		bool wanted; /* the filter lets one of them through */
		bool ended_badly;
	} now;
	char key[];
};

/* All zeroes is empty. */
struct members {
	struct cgroup_member *all;
	struct buffer key;
};

/* `*data` is the process's own, as in a sink's add_delta. Pass it to members_release() at its end.
 */
void members_add(struct members *members, const struct row *row, const struct delta *delta,
		 bool wanted, void **data);
void members_release(void *data);

/* Sets all use to zero, and forgets those that have no process left. */
void members_end_sample(struct members *members);
void members_free(struct members *members);

/* The member after `previous` (NULL for the first) that is in the cgroup or below it; or NULL. */
const struct cgroup_member *members_next_in(const struct members *members, const char *path,
					    const struct cgroup_member *previous);

#define for_each_member_in(member, members, path)                                         \
	for (const struct cgroup_member *(member) = members_next_in(members, path, NULL); \
	     (member); (member) = members_next_in(members, path, member))
