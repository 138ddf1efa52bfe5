/* SPDX-License-Identifier: MIT */
/*
 * The chain of programs from a wrapped command down to each of its processes, so that a finding can
 * name its test. A child's row mostly comes before its parent's. So a link is made as soon as its
 * PID is mentioned, and gets its name and its own parent when its row comes.
 */
#pragma once

#include "base/hash.h"
#include "model/measured.h"
#include "model/row_kinds.h"

#define MAX_CHAIN_LINKS 128

/* One process. */
struct chain {
	struct chain *parent; /* NULL for the command, or if it is not known */
	char *name;	      /* its latest Program; NULL until it has had a row */
	char *forked_by;      /* the parent's Program at the fork, which an exec may have changed */
	bool is_command;
	bool in_command; /* the recording has nothing but the command's processes */

	/* Private to chains.c */
	bool dead;
	uint32_t holders;
	int64_t pid;
	int64_t start_us; /* until the process has had a row, an upper bound */
	int64_t time_us;  /* of its latest row, or of the row that first named its PID */
	int64_t sample;
	UT_hash_handle hh;
};

/* All zeroes is empty. */
struct chains {
	struct chain *by_pid;
	int64_t command_start_us;
	int64_t sample;
	int64_t time_us;
};

/*
 * Takes every row, and returns the link of its process, or NULL. A kernel row gets a link even
 * without a wrapped command, to learn the process's name. A link lasts until the next row, unless
 * it is held.
 */
struct chain *chains_add(struct chains *chains, const struct row *row, uint64_t measured);
void chains_end_sample(struct chains *chains);
void chains_clear(struct chains *chains);

/* Reference counting; `chain` may be NULL. A link that is held outlasts its table. */
struct chain *chain_hold(struct chain *chain);
void chain_release(struct chain *chain);

/* Releases *held, and holds `chain` there. */
void chain_replace(struct chain **held, struct chain *chain);

/* Whether the process is known to be the command, or to descend from it. */
bool chain_is_of_command(const struct chain *chain);

struct chain_names {
	const char *at[MAX_CHAIN_LINKS]; /* the command first */
	size_t count;			 /* 0 if the process is not the command's */
	bool broken;			 /* the command, and perhaps more, is missing */
};

/* A name that only repeats the one before, as a subshell's does, is left out. */
struct chain_names chain_names(const struct chain *chain);
