/* SPDX-License-Identifier: MIT */
/* Crashes, counted by who crashed and how. */
#pragma once

#include "base/hash.h"
#include "findings/loops/loops.h"

/* Crashes with the same exit reason and crash site. */
struct crash_group {
	struct exit_reason exit_reason;
	struct crash_site site;
	bool assorted; /* it also holds crashes that had no room for their own group */
	int64_t count;
	int64_t in_loop; /* how many of `count` a crash loop already reports */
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
	int64_t dropped; /* crashes of programs beyond `max_crashers` */
	bool keep_apart; /* keep up to MAX_KEPT_APART groups, for rules that compare them */
	int64_t merged;	 /* crashes whose site or exit reason had no room for its own group */
	struct buffer key;
};

/* Takes the row of a crash. */
void crashes_add(struct crashes *crashes, const struct row *row);

/* Once, at the end: sets each group's `in_loop`. */
void crashes_match_loops(struct crashes *crashes, const struct loop_list *loops);

void crashes_free(struct crashes *crashes);
