/* SPDX-License-Identifier: MIT */
/* What each program in each cgroup used in the latest sample, to say whom a limit held back. */
#pragma once

#include "findings/identity.h"
#include "pipeline/entities.h"

struct member_levels {
	int64_t processes;
	int64_t wanted; /* those that the filter lets through */
	int64_t further_threads;
	int64_t rss_kb;
	int64_t held_kb; /* PSS, or else RSS; with an address space counted once */
};

/* The processes that have one program, one parent's program, and the same cgroups. */
struct cgroup_member {
	UT_hash_handle hh;
	struct identity identity;
	char *parent; /* each of these three may be NULL */
	char *cgroup;
	char *cgroup_v1;
	int64_t holders; /* the processes that point to it */

	struct member_levels live;  /* of the processes whose live rows hold */
	struct member_levels ended; /* of those that have exited in this sample */
	struct member_use {
		int64_t runnable_ns;
		int64_t read_bytes;
		int64_t dirtied_bytes;
		bool ended_badly;
	} now;
	struct cgroup_member *next_active;
	bool is_active;
	char key[];
};

/* All zeroes is empty. */
struct members {
	struct cgroup_member *all;
	struct cgroup_member
		*active; /* those that have had a row in this sample, or lost a holder */
	struct buffer key;
};

/* These three are for a sink's add_delta, absent and release, whose `data` they take. */
void members_add(struct members *members, const struct row *row, const struct delta *delta,
		 bool wanted, void **data);
void members_take_back(void *data);
void members_release(struct members *members, void *data);

/* Of its live processes, and of those that have exited in this sample. */
struct member_levels member_levels(const struct cgroup_member *member);

/* Sets all use to zero, and forgets those that have no process left. */
void members_end_sample(struct members *members);
void members_free(struct members *members);

/* The member after `previous` (NULL for the first) that is in the cgroup or below it; or NULL. */
const struct cgroup_member *members_next_in(const struct members *members, const char *path,
					    const struct cgroup_member *previous);

#define for_each_member_in(member, members, path)                                         \
	for (const struct cgroup_member *(member) = members_next_in(members, path, NULL); \
	     (member); (member) = members_next_in(members, path, member))
