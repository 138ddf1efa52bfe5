/* SPDX-License-Identifier: MIT */
/* One exit in the exit queue, with what has come for it so far. */
#pragma once

#include "base/hash.h"
#include "model/row.h"
#include "symbols/stack_queue.h"

#define MAX_HELD_PARENTS 64

enum entry_state {
	ENTRY_PENDING, /* has its exit event, and waits for the final stats */
	ENTRY_ASKED,   /* the answer is in the ring */
	ENTRY_COMPLETE,
	ENTRY_REPLACED, /* by a second exit event that has the memory */
};

struct entry {
	struct entry *next;
	UT_hash_handle hh;
	enum entry_state state;
	uint32_t bytes;
	struct final_stats stats;
	struct stack_cells stack;
	bool keeps_words;
	char *last_words;
	enum audience audience;
	struct process_record exit_event[];
};

struct entry_list {
	struct entry *first;
	struct entry **end;
};

void entry_list_init(struct entry_list *list);
void entry_list_append(struct entry_list *list, struct entry *entry);
struct entry *entry_list_take_all(struct entry_list *list);
void entry_free(struct entry *entry);
void entries_free(struct entry *entry);

/* The parents of the exits that wait for a stack. */
struct held_parents {
	__u32 pids[MAX_HELD_PARENTS];
	size_t count;
};

/* A loop is found by the order of deaths, so the parent and siblings of one that waits do too. */
bool waits_for_stack(struct stack_queue *stacks, struct held_parents *held,
		     const struct process_record *exit);
