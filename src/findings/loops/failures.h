/* SPDX-License-Identifier: MIT */
/* Services that had been running, ended badly, and did not come back. docs/findings.md has the
 * rule. */
#pragma once

#include "findings/loops/loops.h"

#define MAX_FAILURES 256
#define RECENT_CHILDREN 16

struct worker_crash {
	int64_t pid; /* 0 for none */
	struct exit_reason exit_reason;
	struct crash_site site;
};

struct failure {
	UT_hash_handle hh;
	struct identity identity;
	struct exit_reason exit_reason;
	struct crash_site site; /* with the words of a worker or a restart, if those say more */
	int64_t pid;
	int64_t start_us;
	int64_t death_us;
	int64_t restarts;	    /* later lives that ended badly, soon after they began */
	int64_t last_death_us;	    /* of those, or else `death_us` */
	int64_t alive_us;	    /* the latest live row of a later life; or 0 */
	struct worker_crash worker; /* just before its own end */
	char key[];
};

/* A process that ended badly, and whose parent may follow it. */
struct failed_child {
	int64_t ppid;
	int64_t time_us;
	bool is_worker;		   /* else it is a failure itself, or the wrapper of one */
	struct worker_crash crash; /* the latest among the workers of this parent */
	char *last_words;	   /* of the workers of this parent, those that say most; or NULL */
};

/* All zeroes is empty. */
struct failures {
	struct failure *all; /* linked by hh.next, the earliest first */
	int64_t dropped;
	struct failed_child children[RECENT_CHILDREN];
	bool timed_out; /* --timeout is ending the command */
	struct buffer key;
};

/* Takes every row of a recording that has live rows. Returns whether it needs this live process's
 * next row, even if that is unchanged. */
bool failures_add(struct failures *failures, const struct row *row);

/* Once, at the end: leaves only those that were down at `now_us`, and that no loop accounts for. */
void failures_finish(struct failures *failures, const struct loop_list *loops, int64_t now_us);

/* Whether the loop is only the restarts that followed a failure. */
bool failures_include_loop(struct failures *failures, const struct crash_loop *loop);

void failures_free(struct failures *failures);
