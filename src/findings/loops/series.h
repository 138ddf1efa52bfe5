/* SPDX-License-Identifier: MIT */
/*
 * The lives of one program in one service, under parents of one name.
 *
 * They make one history. But several instances can run at the same time, and a healthy one would
 * then hide a failing one. So each instance has its own history too. An instance is one container
 * or one instance of a template unit; elsewhere, what one parent starts with the same arguments.
 */
#pragma once

#include "findings/identity.h"
#include "findings/loops/streak.h"

#define MAX_INSTANCES 16
#define MAX_WRAPPERS 4
#define TALLIED_INSTANCES 3

/* Counts the good lives that came before there was a history. All zeroes is empty. */
struct tally {
	int64_t lives;
	struct {
		uint32_t key;
		int32_t lives;
	} instances[TALLIED_INSTANCES]; /* those with the most */
};

void tally_add(struct tally *tally, const struct row *row);

struct instance {
	uint32_t key;
	int64_t parent_pid; /* of its latest life */
	struct identity identity;
	struct history history;
};

struct series {
	struct identity identity; /* of its lives that may be bad */
	bool has_own_services;	  /* each instance is a container or a unit */
	struct history all;
	struct tally tally;
	struct instance *instances[MAX_INSTANCES]; /* the one that ran last first, then NULL */
	uint32_t latest_key;
	uint32_t latest_owner;
	bool instances_alternate; /* one has had lives both before and after another's */
	bool owners_alternate;	  /* and those two differ in more than their arguments */
	struct ancestor ancestors[MAX_WRAPPERS]; /* of the latest life not good, parent first */
	size_t parents; /* how many entries of a struct parents point here */
};

/* A series begins at its first life that may be bad. */
void series_init(struct series *series, const struct row *row, const struct tally *good_lives);
void series_release(struct series *series);

void series_add(struct series *series, const struct row *row, const struct life *life);

/* The parent of `row` is an ancestor of the latest life, `depth` wrappers above it. */
void series_note_ancestor(struct series *series, size_t depth, const struct row *row);

/* Forgets the instances of a parent that has exited, unless they have a loop. */
void series_end_parent(struct series *series, int64_t pid);

/* The whole series, or one instance. */
struct series_loop {
	const struct identity *identity;
	const struct history *history;
};

/* The histories that are to be reported as loops. Returns how many. */
size_t series_loops(const struct series *series, struct series_loop loops[MAX_INSTANCES]);
