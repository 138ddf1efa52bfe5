// SPDX-License-Identifier: MIT
#include "findings/limits/members.h"

#include "model/service.h"

/* What is kept for one process. */
struct holder {
	struct cgroup_member *member;
	struct member_levels levels; /* its part of the member's `live` */
};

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

/* A damaged file's values may wrap around, which taking them back undoes. */
static void add_times(int64_t *sum, int64_t value, int64_t times)
{
	*sum = (int64_t)((uint64_t)*sum + (uint64_t)(value * times));
}

static void add_levels(struct member_levels *sum, const struct member_levels *levels, int64_t times)
{
	add_times(&sum->processes, levels->processes, times);
	add_times(&sum->wanted, levels->wanted, times);
	add_times(&sum->further_threads, levels->further_threads, times);
	add_times(&sum->rss_kb, levels->rss_kb, times);
	add_times(&sum->held_kb, levels->held_kb, times);
}

struct member_levels member_levels(const struct cgroup_member *member)
{
	struct member_levels sum = member->live;

	add_levels(&sum, &member->ended, 1);
	return sum;
}

static void activate(struct members *members, struct cgroup_member *member)
{
	if (member->is_active)
		return;
	member->is_active = true;
	member->next_active = members->active;
	members->active = member;
}

void members_take_back(void *data)
{
	struct holder *holder = data;

	if (holder->member)
		add_levels(&holder->member->live, &holder->levels, -1);
	holder->levels = (struct member_levels){ 0 };
}

static void leave_member(struct members *members, struct holder *holder)
{
	if (!holder->member)
		return;
	holder->member->holders--;
	activate(members, holder->member);
}

void members_release(struct members *members, void *data)
{
	leave_member(members, data);
	free(data);
}

static void add_use(struct member_use *use, const struct row *row, const int64_t *amount)
{
	use->runnable_ns =
		add_known(use->runnable_ns, add_known(amount[MEASURE_CPU], amount[MEASURE_WAIT]));
	use->read_bytes = add_known(use->read_bytes, amount[MEASURE_READ]);
	use->dirtied_bytes = add_known(use->dirtied_bytes, amount[MEASURE_WRITE]);
	use->ended_badly |= row->kind == ROW_EXIT && row_ended_badly(row);
}

void members_add(struct members *members, const struct row *row, const struct delta *delta,
		 bool wanted, void **data)
{
	const int64_t *amount = delta->amount;
	const struct member_levels levels = {
		.processes = 1,
		.wanted = wanted,
		.further_threads = MAX(row->threads, 1) - 1,
		.rss_kb = MAX(row->memory.rss, 0),
		.held_kb = MAX(amount[known(amount[MEASURE_PSS]) ? MEASURE_PSS : MEASURE_RSS], 0),
	};
	struct holder *holder = *data = *data ?: xcalloc(1, sizeof(*holder));

	members_take_back(holder);
	if (!holder->member || delta->changed) {
		leave_member(members, holder);
		holder->member = find_or_add(members, row);
		holder->member->holders++;
	}
	activate(members, holder->member);
	add_use(&holder->member->now, row, amount);
	if (row->kind == ROW_LIVE)
		holder->levels = levels;
	add_levels(row->kind == ROW_LIVE ? &holder->member->live : &holder->member->ended, &levels,
		   1);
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
	while (members->active) {
		struct cgroup_member *member = members->active;

		members->active = member->next_active;
		member->is_active = false;
		member->ended = (struct member_levels){ 0 };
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

	while (member && !(member_levels(member).processes &&
			   cgroup_holds(path, member->cgroup, member->cgroup_v1)))
		member = member->hh.next;
	return member;
}
