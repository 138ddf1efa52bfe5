/* SPDX-License-Identifier: MIT */
/* What taskstats reports of a thread's exit, and how a process's threads add up to its own. */
#pragma once

#include "base/hash.h"

struct task_exit {
	int32_t tid;
	int32_t pid;
	int32_t ppid;
	uint32_t uid;
	int status;	  /* as from wait() */
	bool last;	  /* the last thread of its process */
	bool threaded;	  /* its process has had other threads */
	bool signalled;	  /* a signal ended it, and not an oops or a seccomp filter */
	bool forked_only; /* it has not called exec */
	char comm[16];
	int64_t start_ns; /* CLOCK_BOOTTIME */
	int64_t end_ns;
	int64_t peak_rss_kb; /* 0 if it has no memory, or the kernel does not tell */

	/* These add up over threads. */
	struct task_usage {
		int64_t runtime_ns; /* without its last time slice */
		int64_t user_ns;    /* by the timer's ticks */
		int64_t system_ns;
		int64_t wait_ns;
		int64_t minor_faults;
		int64_t major_faults;
		int64_t read_bytes;
		int64_t write_bytes;
		int64_t voluntary_switches;
		int64_t involuntary_switches;
	} usage;

	/* With the last of several threads: the sums over all that it ever had. */
	int64_t group_runtime_ns;
	int64_t group_wait_ns;
};

struct process_exit {
	struct task_exit sum;
	struct process_exit *next;
	UT_hash_handle hh;
	bool in_table;
	bool has_leader; /* so the name is the process's own, and not some thread's */
};

/* All zeroes is empty. */
struct exit_sums {
	struct process_exit *table; /* by PID: processes of which some thread has ended */
	struct process_exit *first; /* processes that have ended, in order of death */
	struct process_exit *last;
	size_t ended;
};

void exit_sums_add(struct exit_sums *sums, const struct task_exit *thread);

/* Hands over the processes that have ended, linked by `next`, for the caller to free(). */
struct process_exit *exit_sums_take(struct exit_sums *sums);

/* Forgets the threads of a process that is gone, though its exit was never reported. */
void exit_sums_forget(struct exit_sums *sums, struct process_exit *process);
void exit_sums_free(struct exit_sums *sums);
