// SPDX-License-Identifier: MIT
#include "collect/proc/activity.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/guard.h"
#include "procfs/counters.h"

#define MAX_TRIES 3

struct text {
	char bytes[512];
};

uint64_t proc_activity_provides(bool own_pids)
{
	uint64_t provides = HAS_ZOMBIES;
	struct stat fds;

	/* Since Linux 6.2 that folder's size is the number of its entries. */
	if (!stat("/proc/self/fd", &fds) && fds.st_size)
		provides |= HAS_FILES;
	if (own_pids && !access("/proc/self/schedstat", F_OK))
		provides |= HAS_WAIT | HAS_SWITCHES | (access("/proc/self/io", F_OK) ? 0 : HAS_IO);
	return provides;
}

int64_t proc_cpu_clock_ns(int64_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid((pid_t)pid, &clock) ? UNKNOWN : clock_ns(clock);
}

/* Not /proc/PID/io, which takes in the I/O of each child that is reaped. */
static const char *read_thread_file(pid_t pid, const char *name, struct text *text)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, pid, name);
	guard_read_text(pid, path, text->bytes, sizeof(text->bytes));
	return text->bytes;
}

/*
 * /proc has these for each living thread, and nothing for the dead ones. So they are a process's
 * only if its main thread is the only one that has ever run, and so has all of its CPU time.
 * Returns UNKNOWN otherwise. A timer tick between the two reads makes them differ too.
 */
static int64_t sole_thread_wait_ns(pid_t pid)
{
	for (int i = 0; i < MAX_TRIES; i++) {
		struct text text;
		struct schedstat thread =
			counters_parse_schedstat(read_thread_file(pid, "schedstat", &text));

		if (thread.runtime_ns == proc_cpu_clock_ns(pid))
			return thread.wait_ns;
	}
	return UNKNOWN;
}

static void fill_counters(pid_t pid, const struct process_status *status, struct row *row)
{
	struct thread_io io;
	struct text text;

	row->wait_ns = sole_thread_wait_ns(pid);
	if (!known(row->wait_ns))
		return;
	io = counters_parse_io(read_thread_file(pid, "io", &text));
	row->read_bytes = io.read_bytes;
	row->write_bytes = io.write_bytes;
	row->voluntary_switches = status->voluntary_switches;
	row->involuntary_switches = status->involuntary_switches;
}

void proc_activity_fill_row(uint64_t provides, pid_t tid, const struct process_status *status,
			    struct row *row)
{
	struct stat fds;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/fd", tid);
	if ((provides & HAS_FILES) && known(status->vss) && !stat(path, &fds))
		row->open_files = fds.st_size;
	if ((provides & HAS_WAIT) && row->threads == 1)
		fill_counters(tid, status, row);
}
