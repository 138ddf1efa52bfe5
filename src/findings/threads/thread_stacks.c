// SPDX-License-Identifier: MIT
#include "findings/threads/thread_stacks.h"

#include <stdio.h>
#include <stdlib.h>

void thread_stacks_add(struct thread_stacks *stacks, const struct row *row)
{
	struct thread_stack *kept;

	if (stacks->count == MAX_THREAD_STACKS)
		return;
	stacks->at = grow_array(stacks->at, stacks->count, sizeof(*kept));
	kept = &stacks->at[stacks->count++];
	*kept = (struct thread_stack){ .tid = row->tid,
				       .threads = MAX(row->threads, 1),
				       .mutex_owner = row->mutex_owner };
	snprintf(kept->name, sizeof(kept->name), "%s", row->thread_name ?: "");
	snprintf(kept->state, sizeof(kept->state), "%s", row->state ?: "");
	keep_text(&kept->stack, row->stack);
	keep_text(&kept->build_ids, row->build_ids);
}

void thread_stacks_clear(struct thread_stacks *stacks)
{
	while (stacks->count--) {
		free(stacks->at[stacks->count].stack);
		free(stacks->at[stacks->count].build_ids);
	}
	free(stacks->at);
	*stacks = (struct thread_stacks){ 0 };
}

const struct thread_stack *thread_stacks_find(const struct thread_stacks *stacks, int64_t tid)
{
	for (size_t i = 0; i < stacks->count; i++)
		if (stacks->at[i].tid == tid)
			return &stacks->at[i];
	return NULL;
}
