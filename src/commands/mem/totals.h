/* SPDX-License-Identifier: MIT */
/* Memory by program, in a source's last sample. */
#pragma once

#include "model/source.h"
#include "pipeline/estimated.h"
#include "pipeline/groupings.h"

/* Sort orders that are not measures, numbered after enum measure_id. */
enum {
	MEM_BY_COUNT = PROCESS_MEASURES,
	MEM_BY_NAME,
};

struct mem_config {
	bool per_process;
	const struct grouping *grouping; /* or NULL */
	int order;			 /* enum measure_id, or MEM_BY_... */
	int64_t left_out_pid;		 /* the PID of `mem` itself */
};

struct mem_table {
	struct group_table groups;
	struct group **lines; /* in order */
};

struct mem {
	struct mem_config config;
	struct mem_table programs; /* by Comm, or per process */
	struct mem_table grouped;  /* only with a grouping */
	int64_t unreadable;
	struct estimated estimated;
};

/* Call mem_free() even if mem_read() fails. */
int mem_read(struct mem *mem, struct source *source, const struct mem_config *config);
void mem_free(struct mem *mem);
