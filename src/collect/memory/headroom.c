// SPDX-License-Identifier: MIT
#include "collect/memory/headroom.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/guard.h"
#include "base/hash.h"
#include "collect/resources/cgroup_mounts.h"
#include "procfs/cgroup.h"
#include "procfs/counters.h"
#include "procfs/stat.h"

#define FIRST_TREND_NS NS_PER_S	  /* to tell whether memory use is rising */
#define FRESH_NS (20 * NS_PER_MS) /* so that a cgroup is not read again for each member */

/* A cgroup, or the machine. */
struct limit {
	UT_hash_handle hh;
	bool asked; /* in this sample */
	int64_t read_ns;
	int64_t unused_kb; /* UNKNOWN if it has no limit */
	int64_t room_kb;   /* unused plus reclaimable; UNKNOWN until needed */
	int64_t mark_kb;   /* the room against which a fall is measured; or UNKNOWN */
	int64_t steady_at_ns;
	char folder[]; /* empty for the machine */
};

struct headroom {
	bool single_look;
	struct cgroup_mounts mounts;
	const struct cgroup_mount *mount; /* the memory controller's */
	struct limit *limits;
	struct buffer text;
};

struct headroom *headroom_new(bool single_look)
{
	struct headroom *headroom = xcalloc(1, sizeof(*headroom));

	headroom->single_look = single_look;
	cgroup_mounts_find(&headroom->mounts);
	headroom->mount = &headroom->mounts.of[CONTROLLER_MEMORY];
	return headroom;
}

void headroom_free(struct headroom *headroom)
{
	HASH_RELEASE(headroom->limits, free);
	cgroup_mounts_free(&headroom->mounts);
	buffer_free(&headroom->text);
	free(headroom);
}

void headroom_begin_sample(struct headroom *headroom)
{
	struct limit *limit, *next;

	HASH_ITER (hh, headroom->limits, limit, next) {
		if (limit->asked) {
			limit->asked = false;
			continue;
		}
		HASH_REMOVE(headroom->limits, limit);
		free(limit);
	}
}

static struct limit *get_limit(struct headroom *headroom, const char *folder)
{
	size_t bytes = strlen(folder) + 1;
	struct limit *limit;

	HASH_FIND(hh, headroom->limits, folder, bytes, limit);
	if (!limit) {
		limit = xcalloc(1, sizeof(*limit) + bytes);
		limit->mark_kb = UNKNOWN;
		memcpy(limit->folder, folder, bytes);
		HASH_ADD_KEYPTR(hh, headroom->limits, limit->folder, bytes, limit);
	}
	limit->asked = true;
	return limit;
}

/* Empty if it cannot be read. */
static const char *read_file(struct headroom *headroom, const char *folder, const char *name)
{
	return buffer_read_file(&headroom->text, "%s/%s", folder, name) ? "" : headroom->text.data;
}

static int64_t read_kb(struct headroom *headroom, const char *folder, const char *name)
{
	int64_t bytes = cgroup_parse_limit(read_file(headroom, folder, name));

	return known(bytes) ? bytes / 1024 : UNKNOWN;
}

static int64_t read_unused_kb(struct headroom *headroom, const char *folder)
{
	bool v1 = headroom->mount->v1_name;
	int64_t max_kb;

	if (!*folder)
		return counters_parse_meminfo(read_file(headroom, "/proc", "meminfo")).available;
	max_kb = read_kb(headroom, folder, v1 ? "memory.limit_in_bytes" : "memory.max");
	if (!known(max_kb))
		return UNKNOWN;
	return growth_of(read_kb(headroom, folder, v1 ? "memory.usage_in_bytes" : "memory.current"),
			 max_kb);
}

static int64_t read_reclaimable_kb(struct headroom *headroom, const char *folder)
{
	return cgroup_parse_reclaimable_kb(read_file(headroom, folder, "memory.stat"),
					   headroom->mount->v1_name);
}

/* Clean page cache counts as room, or a cgroup that is full of it would never be walked. */
static void read_room(struct headroom *headroom, struct limit *limit)
{
	limit->room_kb = limit->unused_kb;
	if (*limit->folder)
		limit->room_kb += read_reclaimable_kb(headroom, limit->folder);

	if (!known(limit->mark_kb))
		limit->steady_at_ns = limit->read_ns + FIRST_TREND_NS;
	else if (limit->mark_kb - limit->room_kb > MAX(LEAST_RISE_KB, limit->room_kb / 128))
		limit->steady_at_ns = limit->read_ns + STEADY_NS;
	else if (limit->room_kb < limit->mark_kb)
		return;
	limit->mark_kb = limit->room_kb;
}

static enum nearness check_limit(struct headroom *headroom, struct limit *limit, int64_t needed_kb)
{
	if (boot_ns() - limit->read_ns > FRESH_NS) {
		limit->read_ns = boot_ns();
		limit->unused_kb = read_unused_kb(headroom, limit->folder);
		/* The previous check found plenty of room, so the trend starts again. */
		if (!known(limit->room_kb))
			limit->mark_kb = UNKNOWN;
		limit->room_kb = UNKNOWN;
	}
	if (!known(limit->unused_kb) || limit->unused_kb >= needed_kb)
		return LIMIT_FAR;
	if (!known(limit->room_kb))
		read_room(headroom, limit);
	if (limit->room_kb >= needed_kb)
		return LIMIT_FAR;
	return limit->read_ns < limit->steady_at_ns ? LIMIT_CLOSING_IN : LIMIT_NEAR;
}

static enum nearness nearness_to(struct headroom *headroom, const char *folder, int64_t needed_kb)
{
	struct limit *limit = get_limit(headroom, folder);
	enum nearness nearness = check_limit(headroom, limit, needed_kb);

	if (nearness != LIMIT_CLOSING_IN || !headroom->single_look ||
	    limit->steady_at_ns - limit->read_ns != FIRST_TREND_NS)
		return nearness;
	usleep(FIRST_TREND_NS / NS_PER_US);
	return check_limit(headroom, limit, needed_kb);
}

/* False if the process's cgroup is not below the mount. */
static bool find_folder(const struct headroom *headroom, int64_t pid, pid_t tid,
			char folder[PATH_MAX])
{
	char path[32], text[2 * PATH_MAX];

	snprintf(path, sizeof(path), "/proc/%d/cgroup", tid);
	guard_read_text(pid, path, text, sizeof(text));
	return cgroup_folder(headroom->mount, cgroup_parse_path(text, headroom->mount->v1_name),
			     folder);
}

/* The tightest limit may be an ancestor's. False above the top. */
static bool go_to_parent(const struct headroom *headroom, char *folder)
{
	char *slash = strrchr(folder, '/');

	if (!slash || (size_t)(slash - folder) < strlen(headroom->mount->point))
		return false;
	*slash = '\0';
	return true;
}

enum nearness headroom_of(struct headroom *headroom, int64_t pid, pid_t tid, int64_t rss_kb)
{
	char folder[PATH_MAX];
	bool in_cgroup = find_folder(headroom, pid, tid, folder);
	enum nearness worst = nearness_to(headroom, "", rss_kb / 4);

	for (; in_cgroup; in_cgroup = go_to_parent(headroom, folder)) {
		enum nearness nearness = nearness_to(headroom, folder, rss_kb / 4);

		worst = MAX(worst, nearness);
	}
	return worst;
}

int64_t headroom_cgroup_kb(struct headroom *headroom, int64_t pid, pid_t tid)
{
	int64_t least_kb = UNKNOWN;
	char folder[PATH_MAX];

	for (bool in_cgroup = find_folder(headroom, pid, tid, folder); in_cgroup;
	     in_cgroup = go_to_parent(headroom, folder)) {
		int64_t kb = read_unused_kb(headroom, folder);

		if (!known(kb))
			continue;
		kb += read_reclaimable_kb(headroom, folder);
		least_kb = known(least_kb) ? MIN(least_kb, kb) : kb;
	}
	return least_kb;
}

struct headroom_query {
	struct headroom *headroom;
	pid_t pid;
};

static int run_query(void *context)
{
	const struct headroom_query *query = context;
	struct process_status status;
	char path[32], text[4096];

	snprintf(path, sizeof(path), "/proc/%d/status", query->pid);
	guard_read_text(query->pid, path, text, sizeof(text));
	return !stat_parse_status(text, &status) && known(status.rss) &&
	       headroom_of(query->headroom, query->pid, query->pid, status.rss) == LIMIT_CLOSING_IN;
}

bool headroom_is_closing_in(pid_t pid)
{
	struct headroom_query query = { headroom_new(true), pid };
	bool closing_in = guard_run(run_query, &query) > 0;

	headroom_free(query.headroom);
	return closing_in;
}
