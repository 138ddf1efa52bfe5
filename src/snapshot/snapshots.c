// SPDX-License-Identifier: MIT
#include "snapshot/snapshots.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/ledger.h"
#include "base/log.h"

#define EARLY_US 20000 /* a sample that jitter brings a little early still counts */

/* The ledger's data for a live process. */
struct snapshot_target {
	struct snapshot_target *next_due;
	struct process_key key;
	char *comm;
	struct snapshot_set *set;
	int64_t seen_us;
	int64_t due_us;
	int64_t above_kb;
	bool crashed;
};

struct snapshots {
	struct snapshot_config config;
	struct store *store;
	struct ledger *ledger;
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

int snapshots_open(struct snapshots **result, const struct snapshot_config *config)
{
	struct snapshots *snapshots;
	struct store *store;
	int err = store_open(&store, config->path, config->limit_kb * 1024);

	if (err)
		return err;
	snapshots = xcalloc(1, sizeof(*snapshots));
	snapshots->config = *config;
	snapshots->store = store;
	snapshots->ledger = ledger_new(release_target, snapshots);
	*result = snapshots;
	return 0;
}

void snapshots_close(struct snapshots *snapshots)
{
	if (!snapshots)
		return;
	ledger_free(snapshots->ledger);
	store_close(snapshots->store);
	free(snapshots);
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

void snapshots_add(struct snapshots *snapshots, const struct row *row)
{
	struct snapshot_target *target;
	struct charge charge;
	bool periodic;

	if (!ledger_add(snapshots->ledger, row, &charge))
		return;
	target = *charge.data;
	if (row->event == EVENT_EXIT && target)
		target->crashed = row_is_crash(row);
	if (row->event == EVENT_EXIT || !known(row->memory.rss))
		return;
	/* After an exec, the old program's snapshots are nothing to compare with. */
	if (target && strcmp(target->comm, row->comm) != 0) {
		release_target(snapshots, target);
		target = NULL;
	}
	if (!target)
		*charge.data = target = target_new(snapshots, row);

	target->seen_us = row->time_us;
	periodic = row->time_us + EARLY_US >= target->due_us;
	if (periodic)
		target->due_us = row->time_us + snapshots->config.every_ns / NS_PER_US;
	if (passes_threshold(target, row->memory.rss) || periodic) {
		target->next_due = snapshots->due;
		snapshots->due = target;
	}
}

void snapshots_take_due(struct snapshots *snapshots, const struct collector *collector)
{
	for (; snapshots->due; snapshots->due = snapshots->due->next_due) {
		struct snapshot_target *target = snapshots->due;
		char name[SNAPSHOT_NAME_BYTES];
		int err;

		snapshot_name(name, target->comm, target->key.pid, target->seen_us);
		err = store_take(snapshots->store, target->set, name,
				 collector_reader_tid(collector, &target->key));
		if (!err || err == -ESRCH || snapshots->warned)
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
