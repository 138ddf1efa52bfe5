/* SPDX-License-Identifier: MIT */
/* The running machine as a source: one run, with samples on a schedule from any back end. */
#pragma once

#include "collect/collector.h"
#include "model/source.h"

struct live_config {
	struct collector_config collector;
	int64_t interval_ns;
	int64_t samples; /* UNKNOWN for no limit */
	bool kernel_log; /* also give the kernel's reports */
};

struct live;

/* Exits are watched from here on, and the first sample is due. Close it through its source. */
int live_open(struct live **live, const struct live_config *config);
struct source *live_source(struct live *live);

/* Makes a last sample due at once. */
void live_finish(struct live *live, enum end_reason reason);

/* Makes a sample due at once, with a timeout row and a Kernel_Stack for every sleeping process. */
void live_time_out(struct live *live);

/* Whether the last sample has been taken. */
bool live_is_over(const struct live *live);

/* Between samples: gives the row that begins a new part of the file. */
int live_mark_part(struct live *live, row_fn *take, void *context);

struct collector *live_collector(const struct live *live);
int64_t live_skipped_slots(const struct live *live);
