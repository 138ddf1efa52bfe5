/* SPDX-License-Identifier: MIT */
/* Which processes are of interest. Repeats of one kind are OR, and different kinds are AND. */
#pragma once

#include <sys/types.h>

#include "model/measured.h"
#include "model/row.h"

struct pid_list {
	pid_t *pids;
	size_t count;
};

struct text_list {
	const char **texts;
	size_t count;
};

struct uid_list {
	uid_t *uids;
	size_t count;
};

struct filter {
	struct pid_list pids;
	bool follow;		   /* the descendants of `pids` too */
	struct text_list comms;	   /* globs */
	struct text_list services; /* globs */
	struct text_list cgroups;  /* paths, with what lies below them */
	struct uid_list users;
};

bool pid_list_holds(const struct pid_list *list, int64_t pid);

/*
 * Matches Comm or Program. `program` is NULL if the recording has none. In that case a longer name
 * also matches by its first 15 bytes, where the kernel cuts Comm.
 */
bool name_matches(const char *glob, const char *comm, const char *program);

/* Whether a glob with a slash, such as "orders/main.py", matches the end of the program's path. */
bool path_matches(const char *glob, const char *folder, const char *program);

bool name_matches_any(const struct text_list *globs, const char *comm, const char *program);

/* The kinds of filter in use, as ONLY_... bits. */
uint64_t filter_kinds(const struct filter *filter);

/* filter_accepts() does not test PIDs, since only a back end can follow descendants. */
bool filter_accepts(const struct filter *filter, const struct row *row);
bool filter_accepts_pid(const struct filter *filter, int64_t pid);
/* Both of the above, for a reader. `filter` may be NULL. */
bool filter_wants(const struct filter *filter, const struct row *row);

void filter_free(struct filter *filter);
