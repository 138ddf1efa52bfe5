// SPDX-License-Identifier: MIT
#include "commands/record/timeout.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"
#include "base/sorted.h"
#include "collect/backend.h"
#include "procfs/stat.h"

#define TICK_NS (100 * NS_PER_MS)
#define SAMPLING_NS (10 * NS_PER_S)
#define TERMINATING_NS (3 * NS_PER_S)
#define KILLING_NS (3 * NS_PER_S)

struct proc_entry {
	int64_t pid;
	int64_t ppid;
	bool zombie;
	bool in_tree;
};

/* Reads `status`, since reading `stat` blocks on a process that is stuck in an exec. */
static bool read_entry(struct proc_entry *entry, int64_t pid)
{
	struct buffer file = { 0 };
	struct process_status status;
	bool found = !buffer_read_file(&file, "/proc/%d/status", (pid_t)pid) &&
		     !stat_parse_status(file.data, &status);

	if (found)
		*entry = (struct proc_entry){ pid, status.ppid,
					      status.state == 'Z' && status.threads == 1, false };
	buffer_free(&file);
	return found;
}

static struct sorted list_processes(void)
{
	struct sorted all = { 0 };
	glob_t folders = { 0 };

	glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &folders);
	for (size_t i = 0; i < folders.gl_pathc; i++) {
		struct proc_entry entry;

		if (read_entry(&entry, number_parse(folders.gl_pathv[i] + strlen("/proc/"), 0)))
			*(struct proc_entry *)sorted_get(&all, entry.pid, sizeof(entry)) = entry;
	}
	globfree(&folders);
	return all;
}

static void note_earlier_children(struct timeout *timeout, pid_t command)
{
	struct pid_list *earlier = &timeout->earlier_children;
	struct sorted all = list_processes();

	for (size_t i = 0; i < all.count; i++) {
		const struct proc_entry *entry = (struct proc_entry *)all.at + i;

		if (entry->ppid != timeout->own_pid || entry->pid == command)
			continue;
		earlier->pids = grow_array(earlier->pids, earlier->count, sizeof(pid_t));
		earlier->pids[earlier->count++] = (pid_t)entry->pid;
	}
	free(all.at);
}

/* The stack helper is the recorder's child too, and must live to name the last stacks. */
static bool is_helper(int64_t pid)
{
	struct buffer file = { 0 };
	bool same = !buffer_read_file(&file, "/proc/%d/comm", (pid_t)pid) &&
		    strcmp(file.data, HELPER_COMM "\n") == 0;

	buffer_free(&file);
	return same;
}

static bool is_command_or_orphan(const struct timeout *timeout, const struct proc_entry *entry)
{
	return entry->ppid == timeout->own_pid &&
	       !pid_list_holds(&timeout->earlier_children, entry->pid) && !is_helper(entry->pid);
}

/* Signals through a descriptor of /proc/PID, which cannot refer to a later owner of the PID. */
static bool send_signal(const struct timeout *timeout, const struct proc_entry *entry, int signal)
{
	struct proc_entry now;
	char path[32];
	bool same;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d", (pid_t)entry->pid);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return false;
	same = read_entry(&now, entry->pid) &&
	       (now.ppid == entry->ppid || now.ppid == timeout->own_pid);
	if (same)
		syscall(SYS_pidfd_send_signal, fd, signal, NULL, 0);
	/* A stopped process would not act on SIGTERM. */
	if (same && signal == SIGTERM)
		syscall(SYS_pidfd_send_signal, fd, SIGCONT, NULL, 0);
	close(fd);
	return same;
}

/*
 * Signals the command and all its descendants, recorded or not. Parents come first, so that none
 * sees its child end and starts the next test. Returns how many were signalled, zombies aside;
 * signal 0 only counts them.
 */
static size_t signal_tree(const struct timeout *timeout, int signal)
{
	struct sorted all = list_processes();
	size_t reached = 0;

	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; i < all.count; i++) {
			struct proc_entry *entry = (struct proc_entry *)all.at + i;
			const struct proc_entry *parent =
				sorted_find(&all, entry->ppid, sizeof(*entry));

			if (entry->in_tree ||
			    !(is_command_or_orphan(timeout, entry) || (parent && parent->in_tree)))
				continue;
			entry->in_tree = grew = true;
			reached +=
				!entry->zombie && (!signal || send_signal(timeout, entry, signal));
		}
	}
	free(all.at);
	return reached;
}

static void enter_stage(struct timeout *timeout, enum timeout_stage stage, int64_t for_ns)
{
	timeout->stage = stage;
	timeout->stage_ends_ns = boot_ns() + for_ns;
}

int timeout_start(struct timeout *timeout, pid_t command, int64_t limit_ns)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = TIMEOUT_SIGNAL };
	const struct itimerspec times = { to_timespec(TICK_NS), to_timespec(limit_ns) };

	timeout->own_pid = backend_own_pid();
	note_earlier_children(timeout, command);
	/* From here on, the command's orphans become the recorder's children instead of init's. */
	if (prctl(PR_SET_CHILD_SUBREAPER, 1))
		return log_errno(errno, "cannot adopt the command's orphans");
	if (timer_create(CLOCK_BOOTTIME, &event, &timeout->timer))
		return log_errno(errno, "cannot make a timer for --timeout");
	enter_stage(timeout, TIMEOUT_RUNNING, limit_ns);
	timer_settime(timeout->timer, 0, &times, NULL);
	return 0;
}

void timeout_sampled(struct timeout *timeout)
{
	if (timeout->stage != TIMEOUT_SAMPLING)
		return;
	signal_tree(timeout, SIGTERM);
	enter_stage(timeout, TIMEOUT_TERMINATING, TERMINATING_NS);
}

/* SIGKILL is sent at every tick, to catch processes that were being forked at the one before. */
static void end_remaining(struct timeout *timeout, bool stage_is_over)
{
	bool killing = timeout->stage == TIMEOUT_KILLING;
	size_t left = signal_tree(timeout, killing || stage_is_over ? SIGKILL : 0);

	if (left && killing && stage_is_over)
		log_warning("processes of the command that SIGKILL did not end: %zu", left);
	if (!left || (killing && stage_is_over))
		timeout->stage = TIMEOUT_OVER;
	else if (stage_is_over)
		enter_stage(timeout, TIMEOUT_KILLING, KILLING_NS);
}

void timeout_tick(struct timeout *timeout)
{
	bool stage_is_over = boot_ns() >= timeout->stage_ends_ns;

	if (timeout->stage == TIMEOUT_RUNNING && stage_is_over)
		enter_stage(timeout, TIMEOUT_SAMPLING, SAMPLING_NS);
	else if (timeout->stage == TIMEOUT_SAMPLING && stage_is_over)
		timeout_sampled(timeout);
	else if (timeout->stage == TIMEOUT_TERMINATING || timeout->stage == TIMEOUT_KILLING)
		end_remaining(timeout, stage_is_over);
}

void timeout_free(struct timeout *timeout)
{
	if (timeout->stage != TIMEOUT_NONE)
		timer_delete(timeout->timer);
	free(timeout->earlier_children.pids);
}
