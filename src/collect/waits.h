/* SPDX-License-Identifier: MIT */
/* Follows threads in uninterruptible sleep across samples, to tell how long each is blocked. */
#pragma once

#include "base/buffer.h"
#include "base/sorted.h"
#include "model/row.h"

/* A sleeping thread, as a back end sees it. */
struct wait {
	int64_t tid;
	bool blocked;	    /* in uninterruptible sleep */
	int64_t switches;   /* context switches: while unchanged, the thread has not run */
	const char *frames; /* innermost first, tab-separated, up to a newline */
};

/* All zeroes is empty. */
struct waits {
	struct sorted threads;
	int64_t listing;
	struct buffer stack;
};

/* Before each sample. Forgets the threads that the previous sample did not find. */
void waits_begin_listing(struct waits *waits);

/*
 * Call for each sleeping thread of the row's process. The row gets the thread that has been blocked
 * longest or, if none is, only the first thread's Kernel_Stack. That text lasts until the next
 * row's.
 */
void waits_add(struct waits *waits, const struct wait *wait, struct row *row);
void waits_free(struct waits *waits);
