/* SPDX-License-Identifier: MIT */
/* Who holds the memory in a source's last sample. */
#pragma once

#include "model/source.h"
#include "pipeline/estimated.h"
#include "pipeline/groupings.h"

/* Beside the measures, which come first. */
enum {
	MEM_BY_COUNT = PROCESS_MEASURES,
	MEM_BY_NAME,
};

struct mem_config {
	bool per_process;
	const struct grouping *grouping; /* or NULL */
	int order;			 /* enum measure_id, or one of the above */
	int64_t left_out_pid;		 /* the observer's own */
};

struct mem_table {
	struct group_table groups;
	struct group **lines; /* in order */
	size_t line_count;
};

struct mem {
	struct mem_config config;
	struct mem_table programs; /* by Comm, or per process */
	struct mem_table grouped;  /* only with a grouping */
	int64_t unreadable;
	struct estimated estimated;
};

/* Free it whether or not this fails. */
int mem_read(struct mem *mem, struct source *source, const struct mem_config *config);
void mem_free(struct mem *mem);
