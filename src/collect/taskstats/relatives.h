/* SPDX-License-Identifier: MIT */
/*
 * The processes of the latest polls of /proc, and those that taskstats says have just ended. An
 * exit gives only its parent's PID. That parent is in the poll that follows, or it has ended too
 * and is reported after its child: either way it is in this table by then.
 */
#pragma once

#include "collect/proc/poll.h"
#include "collect/taskstats/task_exit.h"

struct relative {
	int32_t pid;
	int32_t ppid;
	int64_t start_ns; /* from a poll if one saw it, so that all its rows agree */
	char comm[STAT_COMM_BYTES];
	uint64_t image; /* 0 unless a poll has seen it under this name */
	bool watched;
	bool zombie;		   /* no exit is to come for it */
	bool blocked;		   /* in state D in the latest poll */
	bool outlived_child;	   /* a poll has seen it alive after a child's end */
	bool in_use;		   /* set by the caller, to keep this entry */
	struct process_exit *exit; /* or NULL */

	int64_t round;		 /* the latest round in which it was seen */
	struct relative *former; /* the process that had this PID before */
	UT_hash_handle hh;
};

/* All zeroes is empty. */
struct relatives {
	struct relative *by_pid;
	int64_t round;
};

/* Begins a round, and forgets the processes that the last two rounds have not seen. */
void relatives_next_round(struct relatives *relatives);
void relatives_add_poll(struct relatives *relatives, const struct poll *poll);

/* Takes ownership of `exit`. */
struct relative *relatives_add_exit(struct relatives *relatives, struct process_exit *exit);

/* Marks the poll's zombies. Call once every exit from before the poll's end has been added. */
void relatives_close_zombies(struct relatives *relatives, const struct poll *poll);

/* NULL if it is not known. */
struct relative *relatives_parent(const struct relatives *relatives, const struct relative *child);

/* Whether a poll marked the process as watched or, with `follow`, one of its ancestors. */
bool relatives_is_watched(const struct relatives *relatives, const struct poller *poller,
			  const struct relative *process);
void relatives_free(struct relatives *relatives);
