// SPDX-License-Identifier: MIT
#include "findings/crashes/crashes.h"

#define MAX_CRASH_GROUPS 8
#define MAX_KEPT_APART 512

static struct crash_group *find_equal(const struct crasher *crasher,
				      const struct exit_reason *reason,
				      const struct crash_site *site)
{
	for (size_t i = 0; i < crasher->group_count; i++)
		if (exit_reason_equal(&crasher->groups[i].exit_reason, reason) &&
		    (reason->oom_kill || crash_site_matches(&crasher->groups[i].site, site)))
			return &crasher->groups[i];
	return NULL;
}

/*
 * OOM kills get one group for each limit, since a victim's stack is arbitrary. With too many crash
 * sites, this empties *site; with too many other groups, the last takes the rest.
 */
static struct crash_group *find_group(struct crashes *crashes, struct crasher *crasher,
				      const struct exit_reason *reason, struct crash_site *site)
{
	struct crash_group *group = find_equal(crasher, reason, site), *last = NULL;
	size_t count = crasher->group_count, with_site = 0, others = 0;
	size_t max_with_site = crashes->keep_apart ? MAX_KEPT_APART : MAX_SITES;
	size_t max_others = crashes->keep_apart ? MAX_KEPT_APART : MAX_CRASH_GROUPS;

	for (size_t i = 0; i < count && !group && !reason->oom_kill; i++) {
		if (crasher->groups[i].site.key)
			with_site++;
		else if (!crasher->groups[i].exit_reason.oom_kill && ++others == max_others)
			last = &crasher->groups[i];
	}
	if (with_site >= max_with_site) {
		crashes->merged += site->key != 0;
		*site = (struct crash_site){ .count = 1,
					     .details.cmdline = site->details.cmdline,
					     .chain = site->chain };
		group = find_equal(crasher, reason, site);
	}
	if (group)
		return group;
	if (last && !site->key) {
		crashes->merged++;
		last->assorted = true;
		return last;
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

	identity_begin_family_key(key, identity);
	key_add(key, identity->comm);
	HASH_FIND(hh, crashes->crashers, key->data, key->length, crasher);
	if (crasher ||
	    (crashes->max_crashers && HASH_COUNT(crashes->crashers) == crashes->max_crashers))
		return crasher;
	HASH_ADD_NEW(crashes->crashers, crasher, key);
	return crasher;
}

void crashes_add(struct crashes *crashes, const struct row *row)
{
	const struct identity identity = identity_of(row);
	struct crasher *crasher = find_crasher(crashes, &identity);
	struct crash_site site = crash_site_of_row(row);
	struct exit_reason exit_reason;
	struct crash_group *group;

	if (!crasher) {
		crashes->dropped++;
		return;
	}
	identity_merge(&crasher->identity, identity);
	exit_reason_from_row(&exit_reason, row);
	group = find_group(crashes, crasher, &exit_reason, &site);
	crash_site_add(&group->site, &site);
	group->count++;
	group->pid = row->pid;
	group->time_us = row->time_us;
	group->peak_rss_kb = row->peak_rss_kb;
}

/* Counts the lives in one program's loops that have one exit reason, or one crash site. */
struct loop_lives {
	UT_hash_handle hh;
	int64_t lives;
	char key[];
};

static struct loop_lives *lives_at(struct loop_lives **table, const struct buffer *key)
{
	struct loop_lives *counted;

	HASH_FIND(hh, *table, key->data, key->length, counted);
	if (!counted)
		HASH_ADD_NEW(*table, counted, key);
	return counted;
}

static struct buffer *key_of_ending(struct buffer *key, const struct identity *identity,
				    const struct exit_reason *reason)
{
	identity_begin_family_key(key, identity);
	exit_reason_add_to_key(key, reason);
	return key;
}

static struct buffer *key_of_site(struct buffer *key, const struct identity *identity,
				  const struct crash_site *site)
{
	identity_begin_family_key(key, identity);
	buffer_append(key, &site->key, sizeof(site->key));
	return key;
}

/* Adds to each group's `in_loop`: first only at a loop's crash sites, and then what is left. */
static void assign_loop_lives(struct crashes *crashes, struct loop_lives **table, bool same_site)
{
	for (struct crasher *crasher = crashes->crashers; crasher; crasher = crasher->hh.next) {
		const struct identity *identity = &crasher->identity;

		for (size_t i = 0; i < crasher->group_count; i++) {
			struct crash_group *group = &crasher->groups[i];
			struct loop_lives *ending = lives_at(
				table, key_of_ending(&crashes->key, identity, &group->exit_reason));
			struct loop_lives *site =
				lives_at(table, key_of_site(&crashes->key, identity, &group->site));
			int64_t lives = MIN(group->count - group->in_loop, ending->lives);

			lives = same_site ? MIN(lives, site->lives) : lives;
			group->in_loop += lives;
			ending->lives -= lives;
		}
	}
}

void crashes_match_loops(struct crashes *crashes, const struct loop_list *loops)
{
	struct buffer *key = &crashes->key;
	struct loop_lives *table = NULL;

	for (const struct crash_loop *loop = loops->at; loop && loop < loops->at + loops->count;
	     loop++) {
		const struct streak *streak = &loop->streak;

		for (size_t i = 0; i < streak->ending_count; i++)
			lives_at(&table, key_of_ending(key, &loop->identity,
						       &streak->endings[i].exit_reason))
				->lives += streak->endings[i].count;
		for (size_t i = 0; i < streak->site_count; i++)
			lives_at(&table, key_of_site(key, &loop->identity, &streak->sites[i]))
				->lives += streak->sites[i].count;
	}
	if (loops->count) {
		assign_loop_lives(crashes, &table, true);
		assign_loop_lives(crashes, &table, false);
	}
	HASH_RELEASE(table, free);
}

static void crasher_free(struct crasher *crasher)
{
	identity_free(&crasher->identity);
	for (size_t i = 0; i < crasher->group_count; i++)
		crash_site_free(&crasher->groups[i].site);
	free(crasher->groups);
	free(crasher);
}

void crashes_free(struct crashes *crashes)
{
	HASH_RELEASE(crashes->crashers, crasher_free);
	buffer_free(&crashes->key);
}
