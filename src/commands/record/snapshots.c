// SPDX-License-Identifier: MIT
#include "commands/record/snapshots.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

#define EARLY_US 20000 /* a sample that jitter brings a little early still counts */

/* What is kept for a live process while it has one name. */
struct snapshot_target {
	struct snapshot_target *next_due;
	struct process_key key;
	char *comm;
	struct snapshot_set *set;
	int64_t seen_us;
	int64_t due_us;
	int64_t above_kb;
	bool owed; /* a snapshot fell due, and was postponed */
	bool crashed;
};

struct snapshots {
	struct snapshot_config config;
	struct store *store;
	struct snapshot_target *due;
	bool warned;
};

static void release_target(void *context, void *data)
{
	struct snapshots *snapshots = context;
	struct snapshot_target *target = data;

	store_retire(snapshots->store, target->set, target->crashed);
	free(target->comm);
	free(target);
}

static struct snapshot_target *target_new(const struct snapshots *snapshots, const struct row *row)
{
	struct snapshot_target *target = xcalloc(1, sizeof(*target));

	target->key = row_key(row);
	target->comm = xstrdup(row->comm);
	target->set = snapshot_set_new();
	target->above_kb = snapshots->config.above_kb;
	return target;
}

static bool passes_threshold(struct snapshot_target *target, int64_t rss_kb)
{
	if (!known(target->above_kb) || rss_kb <= target->above_kb)
		return false;
	while (target->above_kb < rss_kb)
		target->above_kb += target->above_kb / 4 + 1;
	return true;
}

static void note_due(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct snapshots *snapshots = context;
	struct snapshot_target *target = *data;
	bool periodic;

	if (row->kind == ROW_EXIT) {
		if (target)
			target->crashed = row_is_crash(row);
		return;
	}
	/* After an exec, the old program's snapshots are nothing to compare with. */
	if (target && (delta->changed & LABEL_BIT(LABEL_PROGRAM))) {
		release_target(snapshots, target);
		*data = target = NULL;
	}
	if (!known(row->memory.rss))
		return;
	if (!target)
		*data = target = target_new(snapshots, row);

	target->seen_us = row->time_us;
	periodic = row->time_us + EARLY_US >= target->due_us;
	if (periodic)
		target->due_us = row->time_us + snapshots->config.every_ns / NS_PER_US;
	if (passes_threshold(target, row->memory.rss) || periodic || target->owed) {
		target->next_due = snapshots->due;
		snapshots->due = target;
	}
}

int snapshots_open(struct snapshots **result, struct feed *feed,
		   const struct snapshot_config *config)
{
	struct snapshots *snapshots;
	struct store *store;
	int err = store_open(&store, config->path, config->limit_kb * 1024);

	if (err)
		return err;
	snapshots = xcalloc(1, sizeof(*snapshots));
	snapshots->config = *config;
	snapshots->store = store;
	feed_add_sink(feed, (struct sink){ .context = snapshots,
					   .add_delta = note_due,
					   .release = release_target });
	*result = snapshots;
	return 0;
}

void snapshots_close(struct snapshots *snapshots)
{
	if (snapshots)
		store_close(snapshots->store);
	free(snapshots);
}

void snapshots_take_due(struct snapshots *snapshots, struct collector *collector)
{
	for (; snapshots->due; snapshots->due = snapshots->due->next_due) {
		struct snapshot_target *target = snapshots->due;
		struct snapshot_permit permit = collector_permit_snapshot(collector, &target->key);
		char name[SNAPSHOT_NAME_BYTES];
		int err;

		target->owed = permit.walks == SNAPSHOT_LATER;
		if (target->owed)
			continue;
		snapshot_name(name, target->comm, target->key.pid, target->seen_us);
		err = store_take(snapshots->store, target->set, name,
				 (struct snapshot_process){ target->key.pid, permit });
		/* -ETIMEDOUT means a stuck process, which has been warned of already. */
		if (!err || err == -ESRCH || err == -ETIMEDOUT || snapshots->warned)
			continue;
		log_warning("cannot keep the snapshot %s/%s: %s; others may be missing too",
			    snapshots->config.path, name,
			    err == -EDQUOT ? "it takes over half of --snapshot-limit"
					   : strerror(-err));
		snapshots->warned = true;
	}
}

const struct store *snapshots_store(const struct snapshots *snapshots)
{
	return snapshots->store;
}
