// SPDX-License-Identifier: MIT
#include "findings/threads/deadlocks.h"

#include "findings/crashes/crash_details.h"
#include "model/packed_row.h"

/* The same for the same places in any order, and however many threads wait at each. */
static uint64_t hash_places(const struct thread_stacks *threads)
{
	uint32_t keys[MAX_THREAD_STACKS];
	uint64_t sum = 0;

	for (size_t i = 0; i < threads->count; i++) {
		size_t first = 0;

		keys[i] = crash_site_of_row(&(struct row){ .stack = threads->at[i].stack }).key;
		while (keys[first] != keys[i])
			first++;
		sum += first == i ? hash_mix(0, keys[i]) : 0;
	}
	return sum;
}

static struct deadlock *find_or_add(struct deadlocks *deadlocks, const struct row *row)
{
	const struct identity identity = identity_of(row);
	uint64_t places = hash_places(&deadlocks->threads);
	struct buffer *key = &deadlocks->key;
	struct deadlock *deadlock;

	identity_begin_family_key(key, &identity);
	buffer_append(key, &places, sizeof(places));
	HASH_FIND(hh, deadlocks->all, key->data, key->length, deadlock);
	if (deadlock || HASH_COUNT(deadlocks->all) == MAX_DEADLOCKS)
		return deadlock;
	HASH_ADD_NEW(deadlocks->all, deadlock, key);
	deadlock->first_us = row->time_us - MAX(row->blocked_us, 0);
	return deadlock;
}

/* Takes over the threads whose rows have come. */
static void add_sighting(struct deadlocks *deadlocks, const struct row *row)
{
	struct deadlock *deadlock = find_or_add(deadlocks, row);
	bool is_known;

	if (!deadlock) {
		deadlocks->dropped++;
		return;
	}
	is_known =
		deadlock->pid == row->tgid && known(deadlock->waited_us) && deadlock->threads.count;
	deadlock->waited_us =
		is_known ? deadlock->waited_us + growth_of(deadlock->time_us, row->time_us)
			 : row->blocked_us;
	identity_merge(&deadlock->identity, identity_of(row));
	sorted_get(&deadlock->processes, row->start_us, sizeof(row->start_us));
	deadlock->pid = row->tgid;
	deadlock->time_us = row->time_us;
	deadlock->was_killed = row->why_taken == TAKEN_KILLED;
	thread_stacks_clear(&deadlock->threads);
	deadlock->threads = deadlocks->threads;
	deadlocks->threads = (struct thread_stacks){ 0 };
}

void deadlocks_end_sample(struct deadlocks *deadlocks)
{
	struct row row;

	if (!deadlocks->threads.count)
		return;
	row_unpack(&row, deadlocks->first_row.data);
	add_sighting(deadlocks, &row);
	thread_stacks_clear(&deadlocks->threads);
}

static bool continues(const struct deadlocks *deadlocks, const struct row *row)
{
	struct row first;

	row_unpack(&first, deadlocks->first_row.data);
	return row->deadlock_tid == first.deadlock_tid &&
	       !thread_stacks_find(&deadlocks->threads, row->tid);
}

/* The rows of one deadlock follow each other. */
void deadlocks_add(struct deadlocks *deadlocks, const struct row *row)
{
	if (row->kind != ROW_STACK || !known(row->deadlock_tid))
		return;
	if (deadlocks->threads.count && !continues(deadlocks, row))
		deadlocks_end_sample(deadlocks);
	if (!deadlocks->threads.count) {
		deadlocks->first_row.length = 0;
		row_pack(&deadlocks->first_row, row);
	}
	thread_stacks_add(&deadlocks->threads, row);
}

static void deadlock_free(struct deadlock *deadlock)
{
	identity_free(&deadlock->identity);
	thread_stacks_clear(&deadlock->threads);
	free(deadlock->processes.at);
	free(deadlock);
}

void deadlocks_free(struct deadlocks *deadlocks)
{
	HASH_RELEASE(deadlocks->all, deadlock_free);
	thread_stacks_clear(&deadlocks->threads);
	buffer_free(&deadlocks->first_row);
	buffer_free(&deadlocks->key);
}
