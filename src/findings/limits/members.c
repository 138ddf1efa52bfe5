// SPDX-License-Identifier: MIT
#include "findings/limits/members.h"

#include "model/service.h"

static struct cgroup_member *find_or_add(struct members *members, const struct row *row)
{
	struct identity identity = identity_of(row);
	const char *parent = row->forked_by ?: row->parent_comm;
	struct buffer *key = &members->key;
	struct cgroup_member *member;

	identity_begin_key(key, &identity);
	key_add(key, parent);
	key_add(key, row->cgroup);
	key_add(key, row->cgroup_v1);
	HASH_FIND(hh, members->all, key->data, key->length, member);
	if (member)
		return member;
	HASH_ADD_NEW(members->all, member, key);
	identity.chain = NULL; /* it is of one process */
	member->identity = identity_copy(&identity);
	keep_text(&member->parent, parent);
	keep_text(&member->cgroup, row->cgroup);
	keep_text(&member->cgroup_v1, row->cgroup_v1);
	return member;
}

void members_release(void *data)
{
	struct cgroup_member *member = data;

	if (member)
		member->holders--;
}

void members_add(struct members *members, const struct row *row, const struct delta *delta,
		 bool wanted, void **data)
{
	const int64_t *amount = delta->amount;
	struct member_use *use;

	if (!*data || delta->changed) {
		struct cgroup_member *member = find_or_add(members, row);

		members_release(*data);
		member->holders++;
		*data = member;
	}
	use = &((struct cgroup_member *)*data)->now;
	use->processes++;
	use->further_threads = add_known(use->further_threads, MAX(row->threads, 1) - 1);
	use->runnable_ns =
		add_known(use->runnable_ns, add_known(amount[MEASURE_CPU], amount[MEASURE_WAIT]));
	use->rss_kb = add_known(use->rss_kb, row->memory.rss);
	use->read_bytes = add_known(use->read_bytes, amount[MEASURE_READ]);
	use->dirtied_bytes = add_known(use->dirtied_bytes, amount[MEASURE_WRITE]);
	use->wanted |= wanted;
	use->ended_badly |= row->kind == ROW_EXIT && row_ended_badly(row);
}

static void member_free(struct cgroup_member *member)
{
	identity_free(&member->identity);
	free(member->parent);
	free(member->cgroup);
	free(member->cgroup_v1);
	free(member);
}

void members_end_sample(struct members *members)
{
	struct cgroup_member *member, *next;

	HASH_ITER (hh, members->all, member, next) {
		member->now = (struct member_use){ 0 };
		if (member->holders)
			continue;
		HASH_REMOVE(members->all, member);
		member_free(member);
	}
}

void members_free(struct members *members)
{
	HASH_RELEASE(members->all, member_free);
	buffer_free(&members->key);
}

const struct cgroup_member *members_next_in(const struct members *members, const char *path,
					    const struct cgroup_member *previous)
{
	const struct cgroup_member *member = previous ? previous->hh.next : members->all;

	while (member &&
	       !(member->now.processes && cgroup_holds(path, member->cgroup, member->cgroup_v1)))
		member = member->hh.next;
	return member;
}
