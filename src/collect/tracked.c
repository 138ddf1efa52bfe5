// SPDX-License-Identifier: MIT
#include "collect/tracked.h"

struct tracked *tracked_find(const struct tracked_table *table, const struct process_key *key)
{
	struct tracked *tracked;

	HASH_FIND(hh, table->all, key, sizeof(*key), tracked);
	return tracked;
}

struct tracked *tracked_find_or_add(struct tracked_table *table, const struct process_key *key)
{
	struct tracked *tracked = table->expected;

	if (!tracked || memcmp(&tracked->key, key, sizeof(*key)) != 0)
		tracked = tracked_find(table, key);
	if (!tracked) {
		tracked = xcalloc(1, sizeof(*tracked));
		tracked->key = *key;
		memory_state_init(&tracked->memory);
		HASH_ADD(hh, table->all, key, sizeof(*key), tracked);
	}
	table->expected = tracked->hh.next;
	return tracked;
}

void tracked_forget_unlisted(struct tracked_table *table, struct memory_reader *memory,
			     int64_t sample)
{
	struct tracked *tracked, *next;

	HASH_ITER (hh, table->all, tracked, next) {
		if (tracked->listed_in == sample)
			continue;
		HASH_REMOVE(table->all, tracked);
		memory_state_release(memory, &tracked->memory);
		free(tracked->args);
		free(tracked);
	}
	table->expected = table->all;
}
