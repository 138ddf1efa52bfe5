// SPDX-License-Identifier: MIT
#include "collect/snapshots.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/ledger.h"
#include "base/log.h"

#define EARLY_US 20000 /* a sample that jitter brings a little early still counts */

/* The ledger's data for a live process. */
struct subject {
	struct subject *next_due;
	struct process_key key;
	char *comm;
	struct album *album;
	int64_t seen_us;
	int64_t due_us;
	int64_t above_kb;
	bool crashed;
};

struct snapshots {
	struct snapshot_config config;
	struct store *store;
	struct ledger *ledger;
	struct subject *due;
	bool warned;
};

static void release_subject(void *context, void *data)
{
	struct snapshots *snapshots = context;
	struct subject *subject = data;

	store_retire(snapshots->store, subject->album, subject->crashed);
	free(subject->comm);
	free(subject);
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
	snapshots->ledger = ledger_new(release_subject, snapshots);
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

static struct subject *subject_new(const struct snapshots *snapshots, const struct row *row)
{
	struct subject *subject = xcalloc(1, sizeof(*subject));

	subject->key = row_key(row);
	subject->comm = xstrdup(row->comm);
	subject->album = album_new();
	subject->above_kb = snapshots->config.above_kb;
	return subject;
}

static bool passes_threshold(struct subject *subject, int64_t rss_kb)
{
	if (!known(subject->above_kb) || rss_kb <= subject->above_kb)
		return false;
	while (subject->above_kb < rss_kb)
		subject->above_kb += subject->above_kb / 4 + 1;
	return true;
}

void snapshots_add(struct snapshots *snapshots, const struct row *row)
{
	struct subject *subject;
	struct charge charge;
	bool periodic;

	if (!ledger_add(snapshots->ledger, row, &charge))
		return;
	subject = *charge.data;
	if (row->event == EVENT_EXIT && subject)
		subject->crashed = row_is_crash(row);
	if (row->event == EVENT_EXIT || !known(row->memory.rss))
		return;
	/* After an exec, the old program's snapshots are nothing to compare with. */
	if (subject && strcmp(subject->comm, row->comm) != 0) {
		release_subject(snapshots, subject);
		subject = NULL;
	}
	if (!subject)
		*charge.data = subject = subject_new(snapshots, row);

	subject->seen_us = row->time_us;
	periodic = row->time_us + EARLY_US >= subject->due_us;
	if (periodic)
		subject->due_us = row->time_us + snapshots->config.every_ns / NS_PER_US;
	if (passes_threshold(subject, row->memory.rss) || periodic) {
		subject->next_due = snapshots->due;
		snapshots->due = subject;
	}
}

void snapshots_take_due(struct snapshots *snapshots, const struct collector *collector)
{
	for (; snapshots->due; snapshots->due = snapshots->due->next_due) {
		struct subject *subject = snapshots->due;
		char name[SNAPSHOT_NAME_BYTES];
		int err;

		snapshot_name(name, subject->comm, subject->key.pid, subject->seen_us);
		err = store_take(snapshots->store, subject->album, name,
				 collector_reader_tid(collector, &subject->key));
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
