/* SPDX-License-Identifier: MIT */
/* Reads one cgroup's limits, and what it has used of them, from the files of either version. */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "collect/memory/rollup_file.h"
#include "collect/resources/cgroup_mounts.h"
#include "model/row.h"

#define KEPT_CGROUP_FILES 9

/* What all cgroups share. */
struct cgroup_reader {
	struct cgroup_mounts mounts;
	struct file_budget *budget;
	struct buffer text;
};

/* Initialize with zeroes, and set `reader`, `path` and `controllers`. */
struct cgroup_files {
	struct cgroup_reader *reader;
	const char *path;
	unsigned int controllers; /* a bit for each that has this cgroup */
	bool was_removed;	  /* an open file has said so */

	/* The rest is cgroup_files.c's own. */
	unsigned int open;	    /* a bit for each of `fds` */
	int fds[KEPT_CGROUP_FILES]; /* opening takes longer than reading */
	bool was_at_memory_limit;
	char device[16]; /* such as "254:0" */
	char disk[32];	 /* its name */
};

/* Of the cgroup's folder. False if there is none. */
bool cgroup_files_stat(const struct cgroup_files *files, struct stat *status);

/* Returns whether it has any limit. */
bool cgroup_files_read_limits(struct cgroup_files *files, struct row *row);

/* Updates the cells that go with the row's limits, but for Refused_Forks. */
void cgroup_files_read_use(struct cgroup_files *files, struct row *row);

/*
 * The refused forks that the kernel has counted here; or UNKNOWN. *by_own_limit tells whether those
 * are the ones that this cgroup's limit refused, as in v2 since Linux 6.11. Otherwise they are its
 * own processes', and the limit may be an ancestor's.
 */
int64_t cgroup_files_read_refusals(struct cgroup_files *files, bool *by_own_limit);

void cgroup_files_close(struct cgroup_files *files);
