/* SPDX-License-Identifier: MIT */
/* Every measure, totalled by group. What a group is depends on one key function. */
#pragma once

#include "base/hash.h"
#include "pipeline/entities.h"
#include "pipeline/namesakes.h"

/* With a `process`, a group is one process. Otherwise, all with this name and qualifier. */
struct group_key {
	const char *name;
	const char *qualifier; /* or NULL */
	struct process_key process;
	unsigned int labels; /* LABEL_BIT() of each label that the texts come from */
};

/* The key functions are in groupings.h. */
typedef struct group_key group_key_fn(const struct row *row);

static inline struct group_key group_named(const char *name)
{
	return (struct group_key){ .name = name, .process = { UNKNOWN, UNKNOWN } };
}

struct group {
	UT_hash_handle hh;
	struct group_key key;
	const char *shown_folder; /* in `key`, or NULL; see group_table_tell_apart() */
	int64_t processes;	  /* one that moves from group to group counts in each */
	int64_t exits;
	int64_t crashes;
	/* A counter's sum. A gauge's peak: of all its processes in one sample, or of one alone. */
	int64_t total[PROCESS_MEASURES];

	/* The latest sample */
	int64_t live;
	int64_t now[PROCESS_MEASURES]; /* the sum of the deltas */
	struct group *next_in_sample;
	bool in_sample;
};

/* Nothing points into the struct itself, so it may be moved. */
struct group_table {
	group_key_fn *key;
	size_t group_bytes;
	struct group *groups;	 /* in order of arrival, linked by hh.next */
	struct group *in_sample; /* those with a row in the latest sample */
	struct group all;	 /* of all groups together; without `processes` */
};

/* A user that keeps more for each group begins its struct with a group, and gives its size. */
void group_table_init(struct group_table *table, group_key_fn *key, size_t group_bytes);
void group_table_clear(struct group_table *table);

/* NULL if there is no such group. */
struct group *group_table_find(const struct group_table *table, struct group_key key);
/* Adds the group if need be, with the user's part of the struct zeroed. */
struct group *group_table_get(struct group_table *table, struct group_key key);

/* Add each sample's rows between these calls. Totals are complete once the sample has ended. */
void group_table_begin_sample(struct group_table *table);
void group_table_end_sample(struct group_table *table);

/*
 * In place of group_table_begin_sample(), for a sink that needs only changes. A live row's levels
 * stay in `now` until its delta's `amount` is taken back. With `list_living`, a group that has a
 * process is `in_sample` even if it gets no row.
 */
void group_table_carry_on(struct group_table *table, bool list_living);
void group_table_take_back(struct group_table *table, struct group *group, const int64_t *amount);

/* group_table_add() finds the row's group with the key function, and returns the group. */
struct group *group_table_add(struct group_table *table, const struct row *row,
			      const struct delta *delta);
void group_table_add_to(struct group_table *table, struct group *group, const struct row *row,
			const struct delta *delta);

static inline size_t group_table_count(const struct group_table *table)
{
	return HASH_COUNT(table->groups);
}

/*
 * For a table by program, whose qualifiers are folders: sets each group's `shown_folder`. If
 * `namesakes` is NULL, a group need differ only from the table's others.
 */
void group_table_tell_apart(struct group_table *table, const struct namesakes *namesakes);

/* As for qsort(). */
typedef int group_compare_fn(const struct group *a, const struct group *b, const void *context);

/* Ties go by name, then PID. The caller frees the array. */
struct group **group_table_sorted(const struct group_table *table, group_compare_fn *compare,
				  const void *context);
