// SPDX-License-Identifier: MIT
#include "collect/resources/cgroups.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/guard.h"
#include "base/hash.h"
#include "collect/resources/cgroup_files.h"
#include "model/packed_row.h"
#include "model/service.h"
#include "procfs/cgroup.h"

#define KEPT_EMPTY_US (10 * US_PER_S) /* so that a service that restarts keeps its counts */
#define NEW_FOR_US (KEPT_EMPTY_US / 2)

/* A process can be moved between its listing and the reading of its paths, so they are confirmed.
 */
#define V1_READINGS 2

/* Limits seldom change, so the cgroups that run take turns to have theirs read again. */
#define FRESH_LIMITS_US (2 * US_PER_S)
#define TURNS_IN_A_SAMPLE 2

struct cgroup {
	UT_hash_handle hh;
	struct cgroup *parent; /* NULL for the topmost */
	struct cgroup_files files;
	int64_t wanted_in; /* the latest sample in which a membership led to it */
	int64_t limits_us; /* when its limits were read; 0 to have them read now */
	bool has_run;	   /* since the sample before */
	bool has_had_row;
	ino_t inode;
	int64_t start_us;    /* UNKNOWN unless it was new when it was found */
	struct buffer cells; /* a packed row; empty if it has no limit */

	int64_t pids_room;	  /* UNKNOWN without that limit */
	int64_t counted_refusals; /* as the kernel has them here */
	int64_t refused_forks;	  /* those that its own limit is to blame for */
	char path[];
};

/* The cgroups that some processes are in, which differ by controller in v1. */
struct membership {
	uint64_t id;
	UT_hash_handle hh;
	struct cgroup *in[CONTROLLERS]; /* each may be NULL */
	char *cgroup_v1;		/* or NULL */
	int readings_due;
	int64_t read_in; /* a sample */
	int64_t held_us; /* the latest sample that had such a process */

	/* The sample under way */
	bool is_held;
	bool has_run;
};

struct cgroups {
	struct cgroup_reader reader;
	bool any_in_v1;
	int64_t boot_unix_ns;
	struct cgroup *all; /* each comes after its parent */
	struct membership *memberships;
	int64_t sample;	     /* counts from 1 */
	int64_t previous_us; /* the Time of the sample before; or UNKNOWN */
};

struct cgroups *cgroups_open(struct file_budget *budget, int64_t boot_unix_ns)
{
	struct cgroups *cgroups = xcalloc(1, sizeof(*cgroups));
	bool any_mounted = false;

	*cgroups = (struct cgroups){ .reader.budget = budget,
				     .boot_unix_ns = boot_unix_ns,
				     .sample = 1,
				     .previous_us = UNKNOWN };
	cgroup_mounts_find(&cgroups->reader.mounts);
	for (enum controller controller = 0; controller < CONTROLLERS; controller++) {
		any_mounted |= cgroups->reader.mounts.of[controller].point != NULL;
		cgroups->any_in_v1 |= cgroups->reader.mounts.of[controller].v1_name != NULL;
	}
	if (any_mounted)
		return cgroups;
	cgroups_close(cgroups);
	return NULL;
}

static void cgroup_free(struct cgroup *cgroup)
{
	cgroup_files_close(&cgroup->files);
	buffer_free(&cgroup->cells);
	free(cgroup);
}

static void membership_free(struct membership *membership)
{
	free(membership->cgroup_v1);
	free(membership);
}

void cgroups_close(struct cgroups *cgroups)
{
	if (!cgroups)
		return;
	HASH_RELEASE(cgroups->memberships, membership_free);
	HASH_RELEASE(cgroups->all, cgroup_free);
	cgroup_mounts_free(&cgroups->reader.mounts);
	buffer_free(&cgroups->reader.text);
	free(cgroups);
}

static struct cgroup *find_or_add(struct cgroups *cgroups, const char *path, size_t length,
				  struct cgroup *parent)
{
	struct cgroup *cgroup;

	HASH_FIND(hh, cgroups->all, path, length, cgroup);
	if (cgroup)
		return cgroup;
	cgroup = xcalloc(1, sizeof(*cgroup) + length + 1);
	memcpy(cgroup->path, path, length);
	cgroup->parent = parent;
	cgroup->files = (struct cgroup_files){ .reader = &cgroups->reader, .path = cgroup->path };
	cgroup->pids_room = UNKNOWN;
	HASH_ADD_KEYPTR(hh, cgroups->all, cgroup->path, length, cgroup);
	return cgroup;
}

/* Adds each cgroup on the way down from "/", and returns the last. */
static struct cgroup *follow_path(struct cgroups *cgroups, const char *path,
				  enum controller controller)
{
	struct cgroup *cgroup = NULL;

	for (size_t length = 1;; length += 1 + strcspn(path + length + 1, "/")) {
		cgroup = find_or_add(cgroups, path, length, cgroup);
		/* A cgroup with new members may itself be new, under an old name. */
		if (!path[length] || !(cgroup->files.controllers & BIT(controller)))
			cgroup->limits_us = 0;
		cgroup->files.controllers |= (unsigned int)BIT(controller);
		if (!path[length])
			return cgroup;
	}
}

/* An exit row alone does not tell where the process was in cgroup v1. */
static void read_membership(struct cgroups *cgroups, struct membership *membership,
			    const struct process *process)
{
	char file[32], lines[2 * PATH_MAX] = "", copy[sizeof(lines)];
	struct buffer cell = { 0 };

	snprintf(file, sizeof(file), "/proc/%d/cgroup", process->reader_tid);
	if (cgroups->any_in_v1 && process->row.kind == ROW_LIVE)
		guard_read_text(process->key.pid, file, lines, sizeof(lines));
	for (enum controller controller = 0; controller < CONTROLLERS; controller++) {
		const char *v1_name = cgroups->reader.mounts.of[controller].v1_name;
		const char *path =
			v1_name ? cgroup_parse_path(memcpy(copy, lines, sizeof(copy)), v1_name)
				: process->row.cgroup;

		if (!path || *path != '/')
			continue;
		membership->in[controller] = follow_path(cgroups, path, controller);
		if (path[1] && !cgroup_holds(path, process->row.cgroup, buffer_string(&cell)))
			buffer_printf(&cell, "%s%s", cell.length ? PATH_SEPARATOR : "", path);
	}
	if (*lines) {
		free(membership->cgroup_v1);
		membership->cgroup_v1 = cell.length ? xstrdup(buffer_string(&cell)) : NULL;
	}
	membership->has_run = true;
	buffer_free(&cell);
}

bool cgroups_add_sleeper(struct cgroups *cgroups, uint64_t cgroups_id)
{
	struct membership *membership;

	HASH_FIND(hh, cgroups->memberships, &cgroups_id, sizeof(cgroups_id), membership);
	if (!membership || membership->readings_due)
		return !cgroups_id;
	membership->is_held = true;
	return true;
}

void cgroups_add_process(struct cgroups *cgroups, struct process *process, bool has_run)
{
	struct membership *membership;
	bool is_live = process->row.kind == ROW_LIVE;

	if (!process->cgroups_id)
		return;
	HASH_FIND(hh, cgroups->memberships, &process->cgroups_id, sizeof(uint64_t), membership);
	if (!membership) {
		membership = xcalloc(1, sizeof(*membership));
		membership->id = process->cgroups_id;
		membership->readings_due = cgroups->any_in_v1 ? V1_READINGS : 1;
		HASH_ADD(hh, cgroups->memberships, id, sizeof(uint64_t), membership);
	}
	if (membership->readings_due && membership->read_in != cgroups->sample) {
		membership->read_in = cgroups->sample;
		read_membership(cgroups, membership, process);
		membership->readings_due -= is_live || !cgroups->any_in_v1;
	}
	membership->is_held = true;
	membership->has_run |= has_run;
	process->row.cgroup_v1 = membership->cgroup_v1;
}

/* Tells each cgroup of its processes, and forgets what has long had none. */
static void spread_memberships(struct cgroups *cgroups, int64_t now_us)
{
	struct membership *membership, *next_membership;
	struct cgroup *cgroup, *next;

	HASH_ITER (hh, cgroups->memberships, membership, next_membership) {
		if (membership->is_held)
			membership->held_us = now_us;
		if (membership->held_us < now_us - KEPT_EMPTY_US) {
			HASH_REMOVE(cgroups->memberships, membership);
			membership_free(membership);
			continue;
		}
		for (enum controller controller = 0; controller < CONTROLLERS; controller++)
			for (cgroup = membership->in[controller]; cgroup; cgroup = cgroup->parent) {
				cgroup->wanted_in = cgroups->sample;
				cgroup->has_run |= membership->has_run;
			}
		membership->is_held = membership->has_run = false;
	}
	HASH_ITER (hh, cgroups->all, cgroup, next) {
		if (cgroup->wanted_in == cgroups->sample)
			continue;
		HASH_REMOVE(cgroups->all, cgroup);
		cgroup_free(cgroup);
	}
}

static void choose_turns(const struct cgroups *cgroups, int64_t now_us)
{
	for (int turn = 0; turn < TURNS_IN_A_SAMPLE; turn++) {
		struct cgroup *oldest = NULL;

		for (struct cgroup *cgroup = cgroups->all; cgroup; cgroup = cgroup->hh.next)
			if (cgroup->has_run && cgroup->limits_us &&
			    cgroup->limits_us <=
				    (oldest ? oldest->limits_us : now_us - FRESH_LIMITS_US))
				oldest = cgroup;
		if (oldest)
			oldest->limits_us = 0;
	}
}

/*
 * The time of a cgroup's folder is that of its first lookup, which is its birth as long as the
 * kernel keeps the inode. So a time from this very sample may be of the recorder's own lookup.
 */
static int64_t birth_us(const struct cgroups *cgroups, const struct stat *status, int64_t now_us)
{
	int64_t age_ns = clock_ns(CLOCK_REALTIME) - status->st_ctim.tv_sec * NS_PER_S -
			 status->st_ctim.tv_nsec;
	int64_t born_us = (cgroups->boot_unix_ns + boot_ns() - age_ns) / NS_PER_US;

	return known(cgroups->previous_us) && born_us >= cgroups->previous_us - NEW_FOR_US &&
			       born_us < now_us - US_PER_TICK
		       ? born_us
		       : UNKNOWN;
}

/* Returns whether the cgroup has a limit. */
static bool read_limits(const struct cgroups *cgroups, struct cgroup *cgroup, struct row *row,
			int64_t now_us)
{
	struct stat status = { 0 };
	bool exists = cgroup_files_stat(&cgroup->files, &status);

	cgroup->limits_us = now_us;
	if (status.st_ino != cgroup->inode || cgroup->files.was_removed) {
		cgroup_files_close(&cgroup->files);
		row_clear(row);
		cgroup->inode = status.st_ino;
		cgroup->start_us = exists ? birth_us(cgroups, &status, now_us) : UNKNOWN;
		cgroup->counted_refusals = known(cgroup->start_us) ? 0 : UNKNOWN;
		cgroup->refused_forks = 0;
		cgroup->has_had_row = false;
	}
	return exists && cgroup_files_read_limits(&cgroup->files, row);
}

static void read_cgroup(const struct cgroups *cgroups, struct cgroup *cgroup, int64_t now_us)
{
	bool has_limit = cgroup->cells.length;
	struct buffer cells = { 0 };
	struct row row;

	if (has_limit)
		row_unpack(&row, cgroup->cells.data);
	else
		row_clear(&row);
	do {
		if (!cgroup->limits_us || cgroup->files.was_removed)
			has_limit = read_limits(cgroups, cgroup, &row, now_us);
		if (has_limit)
			cgroup_files_read_use(&cgroup->files, &row);
	} while (cgroup->files.was_removed);
	cgroup->pids_room = has_limit ? growth_of(row.pids_current, row.pids_max) : UNKNOWN;
	if (has_limit)
		row_pack(&cells, &row);
	buffer_free(&cgroup->cells);
	cgroup->cells = cells;
}

/* Of the cgroup and those above it, the one that is nearest to its limit of tasks; or NULL. */
static struct cgroup *fullest_of_tasks(struct cgroup *cgroup)
{
	struct cgroup *fullest = NULL;

	for (; cgroup; cgroup = cgroup->parent)
		if (known(cgroup->pids_room) &&
		    (!fullest || cgroup->pids_room < fullest->pids_room))
			fullest = cgroup;
	return fullest;
}

static void blame_refusals(struct cgroup *cgroup)
{
	struct cgroup *blamed = fullest_of_tasks(cgroup);
	bool by_own_limit;
	int64_t count;

	if (!blamed)
		return;
	count = cgroup_files_read_refusals(&cgroup->files, &by_own_limit);
	blamed = by_own_limit ? cgroup : blamed;
	/* Those of an unknown time can go only in a first row, which counts for nothing. */
	if (!known(cgroup->counted_refusals) && !blamed->has_had_row)
		cgroup->counted_refusals = 0;
	blamed->refused_forks =
		add_known(blamed->refused_forks, growth_of(cgroup->counted_refusals, count));
	cgroup->counted_refusals = count;
}

static int give_row(struct cgroup *cgroup, const struct row *blank, row_fn *take, void *context)
{
	struct row row;

	row_unpack(&row, cgroup->cells.data);
	row_copy_sample_cells(&row, blank);
	row.kind = ROW_CGROUP;
	row.name = cgroup->path;
	row.start_us = cgroup->start_us;
	row.refused_forks = known(row.pids_max) ? cgroup->refused_forks : UNKNOWN;
	row.derived.unchanged = !cgroup->has_run;
	cgroup->has_had_row = true;
	return take(context, &row);
}

int cgroups_give_rows(struct cgroups *cgroups, const struct row *blank, row_fn *take, void *context)
{
	int err = 0;

	spread_memberships(cgroups, blank->time_us);
	choose_turns(cgroups, blank->time_us);
	for (struct cgroup *cgroup = cgroups->all; cgroup; cgroup = cgroup->hh.next) {
		if (!cgroup->has_run)
			continue;
		read_cgroup(cgroups, cgroup, blank->time_us);
		blame_refusals(cgroup);
	}
	for (struct cgroup *cgroup = cgroups->all; cgroup; cgroup = cgroup->hh.next) {
		if (!err && cgroup->cells.length)
			err = give_row(cgroup, blank, take, context);
		cgroup->has_run = false;
	}
	cgroups->sample++;
	cgroups->previous_us = blank->time_us;
	return err;
}
