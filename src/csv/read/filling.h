/* SPDX-License-Identifier: MIT */
/*
 * Restores the rows that --rows changed left out, so that later stages see every entity in every
 * sample. An entity without a row in a sample repeats its latest row, until an exit or a `gone`
 * row.
 */
#pragma once

#include "base/buffer.h"
#include "model/row_kinds.h"

/* All zeroes is empty. */
struct filling {
	bool active; /* this sample's machine row has All_Rows */
	bool whole;
	bool ages; /* readings are reused, so Age grows */
	struct row machine;
	char timestamp[48];
	struct filled *all;
	struct buffer held; /* the rows that are to follow the live ones, packed */
};

void filling_begin_sample(struct filling *filling, const struct row *machine, uint64_t measured);

/* While `active`, takes each row of the sample after the machine row. */
void filling_add(struct filling *filling, const struct row *row);

/* Passes `take` a row for every entity, and then the sample's other rows. */
int filling_end_sample(struct filling *filling, row_fn *take, void *context);

/* Forgets every entity, and frees the memory. */
void filling_clear(struct filling *filling);
