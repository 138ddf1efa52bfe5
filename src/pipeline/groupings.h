/* SPDX-License-Identifier: MIT */
/* The ways to group processes in a table, each with its key function. */
#pragma once

#include "pipeline/group_table.h"

#define GROUP_NONE "(none)" /* for processes without a service, a user or a cgroup */

group_key_fn group_by_program, group_by_comm, group_by_process;

/* By Comm and Program both, so that a glob matches all of a group or none of it. */
group_key_fn group_by_both_names;

/* In the order of HOST_GROUPING_CHOICES. */
enum grouping_id {
	BY_PROGRAM,
	BY_COMM,
	BY_SERVICE,
	BY_USER,
	BY_CGROUP,
	BY_THREAD, /* of thread rows, where all others are of process rows */
	BY_HOST,
	BY_BOTH_NAMES,
	GROUPINGS,
};

#define GROUPING_CHOICES "program|comm|service|user|cgroup"
#define THREAD_GROUPING_CHOICES GROUPING_CHOICES "|thread"
#define HOST_GROUPING_CHOICES THREAD_GROUPING_CHOICES "|host"

struct grouping {
	group_key_fn *key;
	const char *title;
	const char *plural;
	bool extended; /* the 26-column CSV lacks its column */
};

extern const struct grouping groupings[GROUPINGS];
