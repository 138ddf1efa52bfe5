/* SPDX-License-Identifier: MIT */
/* The processes of a recording one by one, for `gossip-bpf ps`. */
#pragma once

#include "base/buffer.h"
#include "base/hash.h"
#include "model/filter.h"
#include "pipeline/feed.h"

/* Besides these, a list can be in the order of a measure. */
#define ORDER_START PROCESS_MEASURES
#define ORDER_DURATION (PROCESS_MEASURES + 1)

struct process_query {
	struct filter filter; /* borrowed */
	int64_t at_us;	      /* only those alive then, with their figures then; or 0 */
	bool failed;
	bool tree;
	int order;
	int64_t top;
};

struct listed_process {
	struct process_key key;
	int64_t run;
	int64_t ppid;	  /* the parent that started it, as far as is known */
	int64_t first_us; /* its birth, or else its first row */
	int64_t last_us;  /* its death, or else its latest row that counts */
	int64_t total[PROCESS_MEASURES];
	char *row;  /* packed: what it was called, as of the row that counted last */
	char *exit; /* packed; NULL if it was not seen to end */
	bool gone;  /* its rows stopped without one */

	bool chosen; /* or else it is listed only as the ancestor of one that is */
	int depth;   /* in the tree */

	/* While it is being read */
	UT_hash_handle hh;
	int64_t sample;
	int64_t execs;
	bool counted;		   /* some row of it has */
	bool alive_at_range_start; /* it was still there when the stretch began, or at the moment */
};

struct process_list {
	struct listed_process **at;
	size_t count;
	int64_t chosen;	  /* before `top` cut them */
	struct feed feed; /* with the coverage */

	/* The rest is process_list.c's own. */
	struct process_query query;
	struct range_cursor cursor;
	enum side side;
	bool run_is_later; /* than the stretch or the moment */
	struct listed_process *open;
	int64_t counted_sample; /* the latest with a live row that counts */
	int64_t rows_after;
	struct buffer packed;
};

/* Takes over the source's stretch. Free the list even after an error. */
int process_list_read(struct process_list *list, struct source *source,
		      const struct process_query *query);
void process_list_free(struct process_list *list);

/* UNKNOWN without a Start_Time. */
int64_t process_duration_us(const struct listed_process *process);

void process_free(struct listed_process *process);
