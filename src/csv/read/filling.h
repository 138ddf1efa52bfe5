/* SPDX-License-Identifier: MIT */
/*
 * Restores the rows that were left out of a file as unchanged. An entity without a row in a sample
 * repeats its latest row, until an exit or a `gone` row. Resources are restored in every sample,
 * and processes as far as the source's reader wants them: see model/source.h.
 */
#pragma once

#include "base/buffer.h"
#include "model/source.h"

struct pids {
	int64_t *at;
	size_t count;
};

/* All zeroes is empty. */
struct filling {
	bool active;	    /* this sample has had its machine row */
	bool has_processes; /* as well as resources, since that row has All_Rows */
	bool whole;
	bool ages;	    /* readings are reused, so Age grows */
	bool must_give_all; /* the next sample is to leave out no process */
	struct row machine;
	char timestamp[48];
	struct filled *resources;
	struct filled *processes;
	bool is_unsorted;
	struct pids due;    /* those that have changed, or were asked for */
	struct buffer held; /* the rows that are to follow the live ones, packed */
};

void filling_begin_sample(struct filling *filling, const struct row *machine, uint64_t measured);

/* Whether the row is for filling_add(), and is not to be passed on at once. */
bool filling_takes(const struct filling *filling, const struct row *row);
void filling_add(struct filling *filling, const struct row *row);

/* As source_repeat(). */
void filling_repeat(struct filling *filling, int64_t pid);

/*
 * Passes `take` the entities' rows, and then the sample's other rows. With `may_leave_out`, counts
 * in `sample` the processes that it leaves out.
 */
int filling_end_sample(struct filling *filling, bool may_leave_out, struct sample *sample,
		       row_fn *take, void *context);

/* Forgets every entity, and frees the memory. */
void filling_clear(struct filling *filling);
