// SPDX-License-Identifier: MIT
#include "collect/proc/activity.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/guard.h"
#include "procfs/counters.h"

#define MAX_TRIES 3
#define FILE_BYTES 512

uint64_t proc_activity_provides(bool own_pids)
{
	uint64_t provides = HAS_ZOMBIES;
	struct stat fds;

	/* Since Linux 6.2 the size of /proc/PID/fd is the number of open files. */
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

void proc_read_thread_file(int64_t pid, int64_t tid, const char *name, char *text, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRId64 "/task/%" PRId64 "/%s", pid, tid, name);
	guard_read_text(pid, path, text, size);
}

/*
 * /proc has wait time, I/O and context switches for each live thread, but not for dead ones. So
 * they are the process's only if the main thread is the only one that ever ran, and so has all the
 * CPU time. Returns UNKNOWN otherwise. A timer tick between the two reads also makes them differ.
 */
static int64_t sole_thread_wait_ns(pid_t pid)
{
	for (int i = 0; i < MAX_TRIES; i++) {
		struct schedstat thread;
		char text[FILE_BYTES];

		proc_read_thread_file(pid, pid, "schedstat", text, sizeof(text));
		thread = counters_parse_schedstat(text);
		if (thread.runtime_ns == proc_cpu_clock_ns(pid))
			return thread.wait_ns;
	}
	return UNKNOWN;
}

static void fill_counters(pid_t pid, const struct process_status *status, struct row *row)
{
	struct thread_io io;
	char text[FILE_BYTES];

	row->wait_ns = sole_thread_wait_ns(pid);
	if (!known(row->wait_ns))
		return;
	/* Not /proc/PID/io, which includes the I/O of each child that is reaped. */
	proc_read_thread_file(pid, pid, "io", text, sizeof(text));
	io = counters_parse_io(text);
	row->read_bytes = io.read_bytes;
	row->write_bytes = io.write_bytes;
	row->voluntary_switches = status->voluntary_switches;
	row->involuntary_switches = status->involuntary_switches;
}

/* Not prlimit(), which takes CAP_SYS_RESOURCE for another user's process. */
static int64_t read_max_open_files(pid_t tid)
{
	char path[32], text[2048];

	snprintf(path, sizeof(path), "/proc/%d/limits", tid);
	guard_read_text(tid, path, text, sizeof(text));
	return counters_parse_line(text, "Max open files");
}

void proc_activity_fill_row(uint64_t provides, pid_t tid, const struct process_status *status,
			    struct row *row)
{
	struct stat fds;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/fd", tid);
	if ((provides & HAS_FILES) && known(status->vss) && !stat(path, &fds)) {
		row->max_open_files = read_max_open_files(tid);
		row->open_files = known(row->max_open_files) ? fds.st_size : UNKNOWN;
	}
	if ((provides & HAS_WAIT) && row->threads == 1)
		fill_counters(tid, status, row);
}
