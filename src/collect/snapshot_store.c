// SPDX-License-Identifier: MIT
#include "collect/snapshot_store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

struct snapshot {
	struct snapshot *prev, *next; /* oldest first */
	struct album *album;
	int64_t bytes;
	char name[SNAPSHOT_NAME_BYTES];
};

struct album {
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
	struct album *crashes[CRASHES_KEPT]; /* oldest first */
	size_t crash_count;
};

struct album *album_new(void)
{
	return xcalloc(1, sizeof(struct album));
}

static void free_if_done(struct album *album)
{
	if (album->retired && !album->count && !album->recent_crash)
		free(album);
}

static void remember(struct store *store, struct album *album, const char *name, int64_t bytes)
{
	struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));

	snapshot->album = album;
	snapshot->bytes = bytes;
	snprintf(snapshot->name, sizeof(snapshot->name), "%s", name);
	DL_APPEND(store->snapshots, snapshot);
	store->bytes += bytes;
	if (!album->begun)
		album->first = snapshot;
	album->begun = true;
	album->latest = snapshot;
	album->count++;
}

static void forget(struct store *store, struct snapshot *snapshot)
{
	struct album *album = snapshot->album;

	DL_DELETE(store->snapshots, snapshot);
	store->bytes -= snapshot->bytes;
	if (album->first == snapshot)
		album->first = NULL;
	if (album->latest == snapshot)
		album->latest = NULL;
	album->count--;
	free_if_done(album);
	free(snapshot);
}

/* The lowest goes first. */
static int worth(const struct snapshot *snapshot)
{
	const struct album *album = snapshot->album;

	if (snapshot != album->first && snapshot != album->latest)
		return 0;
	if (album->recent_crash)
		return 3;
	return album->retired ? 1 : 2;
}

struct taking {
	struct store *store;
	const struct album *album;
};

static bool make_room(void *context, int64_t bytes)
{
	const struct taking *taking = context;
	struct store *store = taking->store;

	/* One that can never fit must not first push out all the others. */
	while (bytes <= store->limit_bytes / 2 && store->bytes + bytes > store->limit_bytes) {
		struct snapshot *victim = NULL;
		int lowest = INT32_MAX;

		for (struct snapshot *one = store->snapshots; one && lowest; one = one->next) {
			/* The one being taken is about to be the latest. */
			bool replaced = one == taking->album->latest && one != taking->album->first;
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

int store_take(struct store *store, struct album *album, const char *name, pid_t tid)
{
	int64_t bytes =
		snapshot_write(store->dir, name, tid, make_room, &(struct taking){ store, album });

	if (bytes < 0)
		return (int)bytes;
	remember(store, album, name, bytes);
	return 0;
}

static void forget_oldest_crash(struct store *store)
{
	store->crashes[0]->recent_crash = false;
	free_if_done(store->crashes[0]);
	memmove(store->crashes, store->crashes + 1, --store->crash_count * sizeof(void *));
}

void store_retire(struct store *store, struct album *album, bool crashed)
{
	album->retired = true;
	if (!crashed || !album->count) {
		free_if_done(album);
		return;
	}
	if (store->crash_count == CRASHES_KEPT)
		forget_oldest_crash(store);
	album->recent_crash = true;
	store->crashes[store->crash_count++] = album;
}

size_t store_crashes(const struct store *store, struct crash_pair pairs[CRASHES_KEPT])
{
	size_t count = 0;

	for (size_t i = 0; i < store->crash_count; i++) {
		const struct album *album = store->crashes[i];

		if (album->latest)
			pairs[count++] = (struct crash_pair){
				(album->first ? album->first : album->latest)->name,
				album->latest->name,
			};
	}
	return count;
}

/* Those of earlier runs count towards the limit, or a service that restarts would have none. */
static void adopt(void *context, const char *name, int64_t bytes)
{
	struct store *store = context;
	const struct snapshot *last = store->snapshots ? store->snapshots->prev : NULL;
	bool same_process = store->snapshots && strlen(last->name) == strlen(name) &&
			    strncmp(last->name, name, strlen(name) - SNAPSHOT_TIME_BYTES) == 0;
	struct album *album = same_process ? last->album : album_new();

	album->retired = true;
	remember(store, album, name, bytes);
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
