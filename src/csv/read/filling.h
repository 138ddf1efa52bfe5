/* SPDX-License-Identifier: MIT */
/*
 * Restores the rows that were left out as unchanged, so that later stages see every entity in every
 * sample. An entity without a row in a sample repeats its latest row, until an exit or a `gone`
 * row.
 */
#pragma once

#include "base/buffer.h"
#include "model/row_kinds.h"

/* All zeroes is empty. */
struct filling {
	bool active;	    /* this sample has had its machine row */
	bool has_processes; /* as well as resources, since that row has All_Rows */
	bool whole;
	bool ages; /* readings are reused, so Age grows */
	struct row machine;
	char timestamp[48];
	struct filled *all;
	struct buffer held; /* the rows that are to follow the live ones, packed */
};

void filling_begin_sample(struct filling *filling, const struct row *machine, uint64_t measured);

/* Whether the row is for filling_add(), and is not to be passed on at once. */
bool filling_takes(const struct filling *filling, const struct row *row);
void filling_add(struct filling *filling, const struct row *row);

/* Passes `take` a row for every entity, and then the sample's other rows. */
int filling_end_sample(struct filling *filling, row_fn *take, void *context);

/* Forgets every entity, and frees the memory. */
void filling_clear(struct filling *filling);
