/* SPDX-License-Identifier: MIT */
/* Crashes, counted by who crashed and how. */
#pragma once

#include "base/hash.h"
#include "findings/loops/loops.h"

/* Crashes that ended alike, and in one place. */
struct crash_group {
	struct exit_reason exit_reason;
	struct crash_site site;
	bool assorted; /* the last group takes all that found no other */
	int64_t count;
	int64_t in_loop; /* of those, the ones that a crash loop tells of already */
	int64_t pid;	 /* of the latest */
	int64_t time_us;
	int64_t peak_rss_kb;
};

struct crasher {
	UT_hash_handle hh;
	struct identity identity;
	struct crash_group *groups;
	size_t group_count;
	char key[];
};

/* All zeroes is empty, and has no limit to its crashers. */
struct crashes {
	struct crasher *crashers; /* linked by hh.next */
	size_t max_crashers;
	int64_t dropped; /* crashes of further ones */
	bool keep_apart; /* far more groups than anyone would read, for rules that compare them */
	int64_t merged;	 /* crashes whose place or ending found no group of its own */
	struct buffer key;
};

/* Takes the row of a crash. */
void crashes_add(struct crashes *crashes, const struct row *row);

/* Once, at the end: sets each group's `in_loop`. */
void crashes_match_loops(struct crashes *crashes, const struct loop_list *loops);

void crashes_free(struct crashes *crashes);
