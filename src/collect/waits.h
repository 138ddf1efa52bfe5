/* SPDX-License-Identifier: MIT */
/* Follows threads in uninterruptible sleep from sample to sample, for the cells that tell of it. */
#pragma once

#include "base/buffer.h"
#include "base/sorted.h"
#include "model/row.h"

/* A sleeping thread, as a back end sees it. */
struct wait {
	int64_t tid;
	bool blocked;	  /* in uninterruptible sleep */
	int64_t switches; /* it has not run for as long as this stays the same */
	const char
		*frames; /* innermost first, with a tab between them; up to the end of the line */
};

/* All zeroes is empty. */
struct waits {
	struct sorted threads;
	int64_t listing;
	struct buffer stack;
};

/* Before each sample. Forgets the threads that the one before did not find. */
void waits_begin_listing(struct waits *waits);

/*
 * Takes each sleeping thread of the live row's process. The row gets the one that has been blocked
 * longest, or else only the Kernel_Stack of the first. Its text lasts until the next row's.
 */
void waits_add(struct waits *waits, const struct wait *wait, struct row *row);
void waits_free(struct waits *waits);
