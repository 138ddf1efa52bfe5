/* SPDX-License-Identifier: MIT */
/*
 * Follows the cgroups that hold the recorded processes, and those above them, since the limit that
 * binds is often an ancestor's. Those that have a limit get rows. A cgroup's files are read only
 * after one of its processes has run.
 */
#pragma once

#include "collect/memory/rollup_file.h"

struct cgroups;

/* NULL if no cgroup file system is mounted. The budget must outlast the result. */
struct cgroups *cgroups_open(struct file_budget *budget, int64_t boot_unix_ns);

/* `cgroups` may be NULL. */
void cgroups_close(struct cgroups *cgroups);

/* Takes each process that gets a row, and fills in its Cgroup_V1. A live one needs guard_run(). */
void cgroups_add_process(struct cgroups *cgroups, struct process *process, bool has_run);

/* For a process whose row is to be left out. False if it needs cgroups_add_process(). */
bool cgroups_add_sleeper(struct cgroups *cgroups, uint64_t cgroups_id);

/* After the sample's processes. `blank` has the sample's cells. */
int cgroups_give_rows(struct cgroups *cgroups, const struct row *blank, row_fn *take,
		      void *context);
