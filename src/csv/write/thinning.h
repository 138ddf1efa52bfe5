/* SPDX-License-Identifier: MIT */
/* Which rows --rows leaves out. filling.h puts those of `changed` back. */
#pragma once

#include "model/measured.h"
#include "model/row_kinds.h"

/* As --rows lists them. */
enum rows {
	ROWS_ALL,
	ROWS_CHANGED,
	ROWS_EXITS,
	ROWS_FAILURES,
};

/* With `changed`, a sample has all its rows this often, so a reader need not go back further. */
#define WHOLE_SAMPLE_US (300 * US_PER_S)

/* All zeroes but for `rows` is the start. */
struct thinning {
	enum rows rows;
	struct written *all;	  /* the live processes */
	struct written *expected; /* they mostly come in the same order as last time */
	size_t seen;		  /* of them, in this sample */
	bool whole;		  /* this sample */
	bool readings_age;	  /* a reader takes a reading that is filled in to be an old one */
	int64_t whole_us;	  /* the latest that was; 0 makes the next one so */
	struct row blank;	  /* has the cells of this sample, for its `gone` rows */
	char timestamp[48];
};

/* Takes the Measured of a start or part row. Returns what the file then holds. */
uint64_t thinning_begin_part(struct thinning *thinning, uint64_t measured);

/* Takes the machine row. Returns its All_Rows. */
int64_t thinning_begin_sample(struct thinning *thinning, const struct row *machine);

/* Takes each other row of an entity, and each exit row. */
bool thinning_keeps(struct thinning *thinning, const struct row *row);

/* After those: gives a `gone` row for each process whose rows have stopped without an exit row. */
int thinning_end_sample(struct thinning *thinning, row_fn *write, void *context);

void thinning_free(struct thinning *thinning);
