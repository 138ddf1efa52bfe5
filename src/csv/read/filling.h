/* SPDX-License-Identifier: MIT */
/*
 * Gives a recording made with --rows changed its live rows back, so that nothing further on can
 * tell it from a full one. A process without a row in a sample is as its latest row has it, until
 * an exit or a `gone` row.
 */
#pragma once

#include "base/buffer.h"
#include "model/row_kinds.h"

/* All zeroes is empty. */
struct filling {
	bool active; /* in this sample, whose machine row has All_Rows */
	bool whole;
	bool ages; /* readings are reused, so Age grows */
	struct row machine;
	char timestamp[48];
	struct filled *all;
	struct buffer held; /* the rows that are to follow the live ones, packed */
};

void filling_begin_sample(struct filling *filling, const struct row *machine, uint64_t measured);

/* Takes each later row of an active sample. */
void filling_add(struct filling *filling, const struct row *row);

/* Gives a live row for every process, and then the sample's other rows. */
int filling_end_sample(struct filling *filling, row_fn *take, void *context);

/* Forgets every process, and frees its memory. */
void filling_clear(struct filling *filling);
