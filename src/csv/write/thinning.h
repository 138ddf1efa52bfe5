/* SPDX-License-Identifier: MIT */
/*
 * Which rows are left out: those that --rows says, and always a resource's that has not changed.
 * csv/read/filling.h restores the unchanged ones.
 */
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

/* A sample has all its rows this often, so a reader need not go back further. */
#define WHOLE_SAMPLE_US (300 * US_PER_S)

/* Initialize with zeroes, and set `rows`. */
struct thinning {
	enum rows rows;
	struct written *all;	  /* the live entities */
	struct written *expected; /* tried first: entities mostly keep their order */
	size_t seen;		  /* entities in this sample */
	size_t left_out;	  /* by the source */
	bool whole;		  /* this sample gets all its rows */
	bool readings_age;	  /* the reader increases Age in the rows that it restores */
	int64_t whole_us;	  /* time of the latest whole sample; 0 forces the next */
	struct row blank;	  /* has the cells of this sample, for its `gone` rows */
	char timestamp[48];
};

/* Takes the Measured of a start or part row, and returns it as --rows changes it. */
uint64_t thinning_begin_part(struct thinning *thinning, uint64_t measured);

/* Takes the machine row. Returns its All_Rows. */
int64_t thinning_begin_sample(struct thinning *thinning, const struct row *machine);

/* Whether to write the row. Call it for each exit or `gone` row, and each entity's but the
 * machine's. */
bool thinning_keeps(struct thinning *thinning, const struct row *row);

/* For thread rows and stack rows. Busy and hot threads go where live rows go. */
bool thinning_keeps_detail(const struct thinning *thinning, const struct row *row);

/* Writes a `gone` row for each entity that this sample lacked and that had no exit row. If
 * processes were `left_out` before they got here, the others have had their `gone` rows. */
int thinning_end_sample(struct thinning *thinning, int64_t left_out, row_fn *write, void *context);

void thinning_free(struct thinning *thinning);
