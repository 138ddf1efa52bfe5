/* SPDX-License-Identifier: MIT */
/* Listing the processes in /proc, and knowing from one listing to the next which are watched. */
#pragma once

#include <glob.h>

#include "collect/backend.h"
#include "procfs/stat.h"

struct polled {
	struct process_stat stat;
	int64_t time_ns;
	int64_t clock_ns; /* or UNKNOWN */
	bool watched;
};

/* Sorted by PID. */
struct poll {
	struct polled *processes;
	size_t count;
};

struct poller {
	struct poll poll; /* the latest */
	bool selective;
	bool follow;
	bool own_pids;	/* /proc numbers processes as system calls do */
	int64_t reaper; /* this process, if it adopts a command's orphans; or UNKNOWN */
	int64_t command_ticks;
};

/* If only some PIDs are wanted, polls once to find them. Call poller_free() even on failure. */
int poller_init(struct poller *poller, const struct backend_config *config);
int poller_poll(struct poller *poller);
void poller_free(struct poller *poller);

/* NULL if the PID is not in the poll. */
struct polled *poll_find(const struct poll *poll, int64_t pid);

/* Whether a process with this parent and start is an orphan of the command. */
bool poller_has_adopted(const struct poller *poller, int64_t ppid, int64_t start_ticks);

/* Under guard_run(): /proc/PID/stat blocks during a stuck exec. `pid` may be a TID. */
bool poller_read_stat(const struct poller *poller, int64_t pid, struct polled *polled);

static inline bool polled_is_zombie(const struct polled *polled)
{
	return polled->stat.state == 'Z' && polled->stat.threads == 1;
}

/* An image number (see collect/naming/images.h) for the process's latest exec. */
uint64_t polled_image(const struct polled *polled);

/* Replaces the contents of `threads`, which is all zeroes at first. */
void proc_list_threads(glob_t *threads, int64_t pid);
int64_t proc_thread_at(const glob_t *threads, size_t index);
