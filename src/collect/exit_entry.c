// SPDX-License-Identifier: MIT
#include "collect/exit_entry.h"

void entry_list_init(struct entry_list *list)
{
	list->first = NULL;
	list->end = &list->first;
}

void entry_list_append(struct entry_list *list, struct entry *entry)
{
	entry->next = NULL;
	*list->end = entry;
	list->end = &entry->next;
}

struct entry *entry_list_take_all(struct entry_list *list)
{
	struct entry *first = list->first;

	entry_list_init(list);
	return first;
}

void entry_free(struct entry *entry)
{
	free(entry->stack.stack);
	free(entry->stack.build_ids);
	free(entry->last_words);
	free(entry);
}

void entries_free(struct entry *entry)
{
	for (struct entry *next; entry; entry = next) {
		next = entry->next;
		entry_free(entry);
	}
}

bool waits_for_stack(struct stack_queue *stacks, struct held_parents *held,
		     const struct process_record *exit)
{
	bool waits = held->count == MAX_HELD_PARENTS || stack_queue_is_pending(stacks, exit->id);

	for (size_t i = 0; i < held->count; i++) {
		if (held->pids[i] == exit->ppid)
			return true;
		waits |= held->pids[i] == exit->pid;
	}
	if (waits && held->count < MAX_HELD_PARENTS)
		held->pids[held->count++] = exit->ppid;
	return waits;
}
