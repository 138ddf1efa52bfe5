/* SPDX-License-Identifier: MIT */
/*
 * The lives of one program in one service, under parents of one name.
 *
 * They make one history. But two supervisors can each run a copy at the same time, and a healthy
 * copy would then hide a failing one. So each parent's children have their own history too.
 */
#pragma once

#include "findings/identity.h"
#include "findings/loops/streak.h"

#define MAX_INSTANCES 8
#define MAX_WRAPPERS 4
#define TALLIED_STARTERS 3

/* Counts the good lives that came before there was a history. All zeroes is empty. */
struct tally {
	int64_t lives;
	struct {
		int32_t pid;
		int32_t lives;
	} starters[TALLIED_STARTERS]; /* the parents that started the most */
};

void tally_add(struct tally *tally, int64_t starter);

/* The lives that one parent started. */
struct instance {
	int64_t parent_pid;
	struct history history;
};

struct series {
	struct identity identity; /* of its latest life that was not good */
	struct history all;
	struct tally tally;
	struct instance *instances[MAX_INSTANCES]; /* the one that ran last first, then NULL */
	int64_t latest_parent;
	bool interleaved; /* a parent has had children both before and after another's */
	struct ancestor ancestors[MAX_WRAPPERS]; /* of the latest life not good, parent first */
};

/* A series begins at its first life that is not good. */
void series_init(struct series *series, const struct row *row, const struct tally *good_lives);
void series_release(struct series *series);

void series_add(struct series *series, const struct row *row, const struct life *life);

/* The parent of `row` is an ancestor of the latest life, `depth` wrappers above it. */
void series_note_ancestor(struct series *series, size_t depth, const struct row *row);

/* Forgets the instance of a parent that has exited, unless it has a loop. */
void series_end_instance(struct series *series, int64_t pid);

/* The histories that are to be reported as loops. Returns how many. */
size_t series_loops(const struct series *series, const struct history *loops[MAX_INSTANCES]);
