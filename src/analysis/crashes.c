// SPDX-License-Identifier: MIT
#include "analysis/crashes.h"

#define MAX_CRASH_GROUPS 8

/* OOM kills always get a group of their own. */
static struct crash_group *find_group(struct crasher *crasher, const struct exit_reason *reason)
{
	size_t count = crasher->group_count, others = 0;

	for (size_t i = 0; i < count; i++)
		if (exit_reason_equal(&crasher->groups[i].exit_reason, reason))
			return &crasher->groups[i];
	for (size_t i = 0; i < count && !reason->oom_kill; i++)
		if (!crasher->groups[i].exit_reason.oom_kill && ++others == MAX_CRASH_GROUPS) {
			crasher->groups[i].assorted = true;
			return &crasher->groups[i];
		}
	crasher->groups = grow_array(crasher->groups, count, sizeof(struct crash_group));
	crasher->groups[count] = (struct crash_group){ .exit_reason = *reason };
	return &crasher->groups[crasher->group_count++];
}

/* Comm is part of the key, so that a rule which names it is true of every crash in a group. */
static struct crasher *find_crasher(struct crashes *crashes, const struct identity *identity)
{
	struct buffer *key = &crashes->key;
	struct crasher *crasher;

	identity_begin_key(key, identity);
	key_add(key, identity->comm);
	HASH_FIND(hh, crashes->crashers, key->data, key->length, crasher);
	if (crasher ||
	    (crashes->max_crashers && HASH_COUNT(crashes->crashers) == crashes->max_crashers))
		return crasher;
	crasher = xcalloc(1, sizeof(*crasher) + key->length);
	crasher->identity = identity_copy(identity);
	memcpy(crasher->key, key->data, key->length);
	HASH_ADD_KEYPTR(hh, crashes->crashers, crasher->key, key->length, crasher);
	return crasher;
}

void crashes_add(struct crashes *crashes, const struct row *row)
{
	const struct identity identity = identity_of(row);
	struct crasher *crasher = find_crasher(crashes, &identity);
	struct exit_reason exit_reason;
	struct crash_group *group;

	if (!crasher) {
		crashes->dropped++;
		return;
	}
	exit_reason_from_row(&exit_reason, row);
	group = find_group(crasher, &exit_reason);
	group->count++;
	group->pid = row->pid;
	group->time_us = row->time_us;
	group->peak_rss_kb = row->peak_rss_kb;
}

/* Runs in the loops of one program and service that ended in one way. */
struct looped {
	UT_hash_handle hh;
	int64_t runs;
	char key[];
};

static struct looped *find_looped(struct looped **table, struct buffer *key,
				  const struct identity *identity, const struct exit_reason *reason)
{
	struct looped *looped;

	identity_begin_key(key, identity);
	buffer_append(key, &reason->cause, sizeof(reason->cause));
	buffer_append(key, &reason->signal, sizeof(reason->signal));
	key_add(key, reason->site);
	key_add(key, reason->killer);
	HASH_FIND(hh, *table, key->data, key->length, looped);
	if (!looped) {
		looped = xcalloc(1, sizeof(*looped) + key->length);
		memcpy(looped->key, key->data, key->length);
		HASH_ADD_KEYPTR(hh, *table, looped->key, key->length, looped);
	}
	return looped;
}

void crashes_match_loops(struct crashes *crashes, const struct loop_list *loops)
{
	struct looped *table = NULL;

	for (size_t i = 0; i < loops->count; i++) {
		const struct crash_loop *loop = &loops->at[i];

		for (size_t j = 0; j < loop->streak.ending_count; j++)
			find_looped(&table, &crashes->key, &loop->identity,
				    &loop->streak.endings[j].exit_reason)
				->runs += loop->streak.endings[j].count;
	}
	for (struct crasher *crasher = crashes->crashers; crasher && loops->count;
	     crasher = crasher->hh.next) {
		for (size_t i = 0; i < crasher->group_count; i++) {
			struct crash_group *group = &crasher->groups[i];
			struct looped *looped = find_looped(
				&table, &crashes->key, &crasher->identity, &group->exit_reason);

			group->in_loop = MIN(group->count, looped->runs);
			looped->runs -= group->in_loop;
		}
	}
	HASH_RELEASE(table, free);
}

static void crasher_free(struct crasher *crasher)
{
	identity_free(&crasher->identity);
	free(crasher->groups);
	free(crasher);
}

void crashes_free(struct crashes *crashes)
{
	HASH_RELEASE(crashes->crashers, crasher_free);
	buffer_free(&crashes->key);
}
