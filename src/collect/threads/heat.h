/* SPDX-License-Identifier: MIT */
/* Which threads are hot: they have held most of a CPU for ten seconds. */
#pragma once

#include "base/sorted.h"
#include "model/row.h"

#define HOT_US 9900000 /* ten seconds, less the jitter of samples that are ten apart */

/* All zeroes is empty. Free `threads.at`. */
struct heat {
	struct sorted threads;
};

enum heat_news {
	HEAT_NO_NEWS,
	HEAT_HAS_BEGUN,
	HEAT_GOES_ON, /* said every few minutes, since the thread may be somewhere else by then */
};

/* Takes a thread row. If the thread is hot, fills in Hot_Time and Hot_CPU_ns. */
enum heat_news heat_add(struct heat *heat, struct row *row);

/* After each sample: forgets the threads that have cooled down. */
void heat_end_sample(struct heat *heat, int64_t time_us);
