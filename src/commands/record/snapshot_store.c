// SPDX-License-Identifier: MIT
#include "commands/record/snapshot_store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

struct snapshot {
	struct snapshot *prev, *next; /* oldest first */
	struct snapshot_set *set;
	int64_t bytes;
	char name[SNAPSHOT_NAME_BYTES];
};

struct snapshot_set {
	const struct snapshot *first; /* NULL once it has been removed */
	const struct snapshot *latest;
	int64_t count;
	bool begun;
	bool retired;
	bool recent_crash;
};

struct store {
	int dir;
	int64_t limit_bytes;
	int64_t bytes;
	struct snapshot *snapshots;
	struct snapshot_set *crashes[CRASHES_KEPT]; /* oldest first */
	size_t crash_count;
};

struct snapshot_set *snapshot_set_new(void)
{
	return xcalloc(1, sizeof(struct snapshot_set));
}

static void free_if_done(struct snapshot_set *set)
{
	if (set->retired && !set->count && !set->recent_crash)
		free(set);
}

static void remember(struct store *store, struct snapshot_set *set, const char *name, int64_t bytes)
{
	struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));

	snapshot->set = set;
	snapshot->bytes = bytes;
	snprintf(snapshot->name, sizeof(snapshot->name), "%s", name);
	DL_APPEND(store->snapshots, snapshot);
	store->bytes += bytes;
	if (!set->begun)
		set->first = snapshot;
	set->begun = true;
	set->latest = snapshot;
	set->count++;
}

static void forget(struct store *store, struct snapshot *snapshot)
{
	struct snapshot_set *set = snapshot->set;

	DL_DELETE(store->snapshots, snapshot);
	store->bytes -= snapshot->bytes;
	if (set->first == snapshot)
		set->first = NULL;
	if (set->latest == snapshot)
		set->latest = NULL;
	set->count--;
	free_if_done(set);
	free(snapshot);
}

/* When room is needed, the snapshot that is worth least is removed first. */
static int worth(const struct snapshot *snapshot)
{
	const struct snapshot_set *set = snapshot->set;

	if (snapshot != set->first && snapshot != set->latest)
		return 0;
	if (set->recent_crash)
		return 3;
	return set->retired ? 1 : 2;
}

struct room_request {
	struct store *store;
	const struct snapshot_set *set;
};

static bool make_room(void *context, int64_t bytes)
{
	const struct room_request *request = context;
	struct store *store = request->store;

	/* A snapshot that can never fit must not first evict all the others. */
	while (bytes <= store->limit_bytes / 2 && store->bytes + bytes > store->limit_bytes) {
		struct snapshot *victim = NULL;
		int lowest = INT32_MAX;

		for (struct snapshot *one = store->snapshots; one && lowest; one = one->next) {
			/* The snapshot being taken is about to supersede the set's latest. */
			bool replaced = one == request->set->latest && one != request->set->first;
			int value = replaced ? 1 : worth(one);

			if (value < lowest) {
				lowest = value;
				victim = one;
			}
		}
		if (!victim)
			return false;
		snapshot_remove(store->dir, victim->name);
		forget(store, victim);
	}
	return bytes <= store->limit_bytes / 2;
}

int store_take(struct store *store, struct snapshot_set *set, const char *name,
	       struct snapshot_process process)
{
	int64_t bytes = snapshot_write(store->dir, name, process, make_room,
				       &(struct room_request){ store, set });

	if (bytes < 0)
		return (int)bytes;
	remember(store, set, name, bytes);
	return 0;
}

static void forget_oldest_crash(struct store *store)
{
	store->crashes[0]->recent_crash = false;
	free_if_done(store->crashes[0]);
	memmove(store->crashes, store->crashes + 1, --store->crash_count * sizeof(void *));
}

void store_retire(struct store *store, struct snapshot_set *set, bool crashed)
{
	set->retired = true;
	if (!crashed || !set->count) {
		free_if_done(set);
		return;
	}
	if (store->crash_count == CRASHES_KEPT)
		forget_oldest_crash(store);
	set->recent_crash = true;
	store->crashes[store->crash_count++] = set;
}

size_t store_crashes(const struct store *store, struct crash_pair pairs[CRASHES_KEPT])
{
	size_t count = 0;

	for (size_t i = 0; i < store->crash_count; i++) {
		const struct snapshot_set *set = store->crashes[i];

		if (set->latest)
			pairs[count++] = (struct crash_pair){
				(set->first ? set->first : set->latest)->name,
				set->latest->name,
			};
	}
	return count;
}

/* Earlier runs' snapshots count towards the limit, or DIR would grow with each restart. */
static void adopt(void *context, const char *name, int64_t bytes)
{
	struct store *store = context;
	const struct snapshot *last = store->snapshots ? store->snapshots->prev : NULL;
	bool same_process = store->snapshots && strlen(last->name) == strlen(name) &&
			    strncmp(last->name, name, strlen(name) - SNAPSHOT_TIME_BYTES) == 0;
	struct snapshot_set *set = same_process ? last->set : snapshot_set_new();

	set->retired = true;
	remember(store, set, name, bytes);
}

int store_open(struct store **result, const char *path, int64_t limit_bytes)
{
	int dir = snapshot_dir_open(path);
	struct store *store;

	if (dir < 0)
		return dir;
	store = xcalloc(1, sizeof(*store));
	store->dir = dir;
	store->limit_bytes = limit_bytes;
	snapshot_dir_scan(dir, adopt, store);
	*result = store;
	return 0;
}

void store_close(struct store *store)
{
	while (store->crash_count)
		forget_oldest_crash(store);
	while (store->snapshots)
		forget(store, store->snapshots);
	close(store->dir);
	free(store);
}
