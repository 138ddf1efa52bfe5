/* SPDX-License-Identifier: MIT */
/* /proc/stat, and a process's stat and status. */
#pragma once

#include "base/base.h"

struct machine_stat {
	int64_t total_ticks;
	int64_t cpus_online;
	int64_t busy_ticks; /* all but idle, iowait and steal */
	int64_t iowait_ticks;
	int64_t steal_ticks;
	int64_t forks; /* or UNKNOWN */
};

#define STAT_COMM_BYTES 64 /* a kernel worker's is longer than a process's 16 */

struct process_stat {
	char comm[STAT_COMM_BYTES];
	char state;
	bool kthread;
	bool exiting;
	bool forked_only; /* it has not called exec */
	int64_t pid;
	int64_t ppid;
	int64_t minor_faults;
	int64_t major_faults;
	int64_t user_ticks;
	int64_t system_ticks;
	int64_t threads;
	int64_t start_ticks;
	int64_t vss_kb;
	int64_t rss_pages; /* roughly */
	int64_t env_end; /* an address; 0 without the right to read it, UNKNOWN if it is missing */
};

/* Sizes are kB, and UNKNOWN for a kernel thread. */
struct process_status {
	char state;
	int64_t tgid;
	int64_t ppid;
	int64_t threads;
	int64_t uid;
	int64_t euid;
	int64_t peak_rss;
	int64_t vss;
	int64_t rss;
	int64_t anonymous;
	int64_t shmem;
	int64_t swap;
	int64_t voluntary_switches; /* of that thread alone */
	int64_t involuntary_switches;
};

/* Each returns -EINVAL for text that is not in its file's format. */
int stat_parse_machine(const char *text, struct machine_stat *stat);
int stat_parse_process(const char *text, struct process_stat *stat);
int stat_parse_status(const char *text, struct process_status *status);
