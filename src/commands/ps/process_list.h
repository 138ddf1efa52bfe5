/* SPDX-License-Identifier: MIT */
/* The processes of a recording one by one, for `gossip-bpf ps`. */
#pragma once

#include "base/buffer.h"
#include "base/hash.h"
#include "model/filter.h"
#include "pipeline/feed.h"

/* Sort orders that are not measures, numbered after enum measure_id. */
#define ORDER_START PROCESS_MEASURES
#define ORDER_DURATION (PROCESS_MEASURES + 1)

struct process_query {
	struct filter filter; /* borrowed */
	int64_t at_us;	      /* --at: only processes alive then, as they were then; or 0 */
	bool failed;
	bool tree;
	int order;
	int64_t top;
};

struct listed_process {
	struct process_key key;
	int64_t run;
	int64_t ppid;	  /* the parent that started it, as far as is known */
	int64_t first_us; /* its start, or else its first row */
	int64_t last_us;  /* its exit, or else its latest row that counts */
	int64_t total[PROCESS_MEASURES];
	char *row;  /* packed: the latest row that changed its names, or its exit row */
	char *exit; /* packed; NULL if it was not seen to end */
	bool gone;  /* its rows stopped without an exit row */

	bool chosen; /* if false, it is listed only as an ancestor of a chosen one */
	int depth;   /* in the tree */

	/* Used only while reading */
	UT_hash_handle hh;
	int64_t sample;
	int64_t execs;
	bool counted;		   /* `total` includes at least one row */
	bool alive_at_range_start; /* alive at some time in the range, or at --at */
};

struct process_list {
	struct listed_process **at;
	size_t count;
	struct feed feed; /* with the coverage */

	/* The rest is process_list.c's own. */
	struct process_query query;
	struct range_cursor cursor;
	enum side side;
	bool run_is_later; /* the current run began after the time range or --at */
	struct listed_process *open;
	int64_t counted_sample; /* the latest sample that is not past the range's end */
	int64_t rows_after;
	struct buffer packed;
};

/* Applies the source's time range itself, and clears it. Free the list even after an error. */
int process_list_read(struct process_list *list, struct source *source,
		      const struct process_query *query);
void process_list_free(struct process_list *list);

/* UNKNOWN without a Start_Time. */
int64_t process_duration_us(const struct listed_process *process);
