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

struct listed {
	int64_t pid;
	int64_t ppid;
	bool zombie;
	bool in_tree;
};

/* From `status`, since `stat` waits for a process that is stuck in an exec. */
static bool read_listed(struct listed *listed, int64_t pid)
{
	struct buffer file = { 0 };
	struct process_status status;
	bool found = !buffer_read_file(&file, "/proc/%d/status", (pid_t)pid) &&
		     !stat_parse_status(file.data, &status);

	if (found)
		*listed = (struct listed){ pid, status.ppid,
					   status.state == 'Z' && status.threads == 1, false };
	buffer_free(&file);
	return found;
}

static struct sorted list_all(void)
{
	struct sorted all = { 0 };
	glob_t folders = { 0 };

	glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &folders);
	for (size_t i = 0; i < folders.gl_pathc; i++) {
		struct listed listed;

		if (read_listed(&listed, number_parse(folders.gl_pathv[i] + strlen("/proc/"), 0)))
			*(struct listed *)sorted_get(&all, listed.pid, sizeof(listed)) = listed;
	}
	globfree(&folders);
	return all;
}

/* Before the command runs. From here on its orphans come to this process, and not to init. */
static int process_tree_init(struct process_tree *tree, pid_t command)
{
	struct sorted all = list_all();
	struct pid_list *strangers = &tree->strangers;

	*tree = (struct process_tree){ .own_pid = backend_own_pid() };
	for (size_t i = 0; i < all.count; i++) {
		const struct listed *listed = (struct listed *)all.at + i;

		if (listed->ppid != tree->own_pid || listed->pid == command)
			continue;
		strangers->pids = grow_array(strangers->pids, strangers->count, sizeof(pid_t));
		strangers->pids[strangers->count++] = (pid_t)listed->pid;
	}
	free(all.at);
	return prctl(PR_SET_CHILD_SUBREAPER, 1)
		       ? log_errno(errno, "cannot adopt the command's orphans")
		       : 0;
}

/* The recorder's other child, which is to name the stacks of those that are ended here. */
static bool is_helper(int64_t pid)
{
	struct buffer file = { 0 };
	bool same = !buffer_read_file(&file, "/proc/%d/comm", (pid_t)pid) &&
		    strcmp(file.data, HELPER_COMM "\n") == 0;

	buffer_free(&file);
	return same;
}

static bool is_own_child(const struct process_tree *tree, const struct listed *listed)
{
	return listed->ppid == tree->own_pid && !pid_list_holds(&tree->strangers, listed->pid) &&
	       !is_helper(listed->pid);
}

/* Through its folder in /proc, which cannot come to mean a later process with the same PID. */
static bool send_signal(const struct process_tree *tree, const struct listed *listed, int signal)
{
	struct listed now;
	char path[32];
	bool same;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d", (pid_t)listed->pid);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return false;
	same = read_listed(&now, listed->pid) &&
	       (now.ppid == listed->ppid || now.ppid == tree->own_pid);
	if (same)
		syscall(SYS_pidfd_send_signal, fd, signal, NULL, 0);
	/* One that is stopped would not act on it. */
	if (same && signal == SIGTERM)
		syscall(SYS_pidfd_send_signal, fd, SIGCONT, NULL, 0);
	close(fd);
	return same;
}

/* Returns how many it has reached, zombies aside. Signal 0 only counts them. */
/* Parents first, so that none sees its child end and starts the next test. */
static size_t process_tree_signal(const struct process_tree *tree, int signal)
{
	struct sorted all = list_all();
	size_t reached = 0;

	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; i < all.count; i++) {
			struct listed *listed = (struct listed *)all.at + i;
			const struct listed *parent =
				sorted_find(&all, listed->ppid, sizeof(*listed));

			if (listed->in_tree ||
			    !(is_own_child(tree, listed) || (parent && parent->in_tree)))
				continue;
			listed->in_tree = grew = true;
			reached +=
				!listed->zombie && (!signal || send_signal(tree, listed, signal));
		}
	}
	free(all.at);
	return reached;
}

static void process_tree_free(struct process_tree *tree)
{
	free(tree->strangers.pids);
}

static void enter(struct timeout *timeout, enum timeout_stage stage, int64_t for_ns)
{
	timeout->stage = stage;
	timeout->stage_ends_ns = boot_ns() + for_ns;
}

int timeout_start(struct timeout *timeout, pid_t command, int64_t limit_ns)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = TIMEOUT_SIGNAL };
	const struct itimerspec times = { to_timespec(TICK_NS), to_timespec(limit_ns) };
	int err = process_tree_init(&timeout->tree, command);

	if (err)
		return err;
	if (timer_create(CLOCK_BOOTTIME, &event, &timeout->timer))
		return log_errno(errno, "cannot make a timer for --timeout");
	enter(timeout, TIMEOUT_RUNNING, limit_ns);
	timer_settime(timeout->timer, 0, &times, NULL);
	return 0;
}

void timeout_sampled(struct timeout *timeout)
{
	if (timeout->stage != TIMEOUT_SAMPLING)
		return;
	process_tree_signal(&timeout->tree, SIGTERM);
	enter(timeout, TIMEOUT_TERMINATING, TERMINATING_NS);
}

/* SIGKILL goes out at every tick, for those that were being forked at the one before. */
static void see_to_the_rest(struct timeout *timeout, bool stage_is_over)
{
	bool killing = timeout->stage == TIMEOUT_KILLING;
	size_t left = process_tree_signal(&timeout->tree, killing || stage_is_over ? SIGKILL : 0);

	if (left && killing && stage_is_over)
		log_warning("processes of the command that SIGKILL did not end: %zu", left);
	if (!left || (killing && stage_is_over))
		timeout->stage = TIMEOUT_OVER;
	else if (stage_is_over)
		enter(timeout, TIMEOUT_KILLING, KILLING_NS);
}

void timeout_tick(struct timeout *timeout)
{
	bool stage_is_over = boot_ns() >= timeout->stage_ends_ns;

	if (timeout->stage == TIMEOUT_RUNNING && stage_is_over)
		enter(timeout, TIMEOUT_SAMPLING, SAMPLING_NS);
	else if (timeout->stage == TIMEOUT_SAMPLING && stage_is_over)
		timeout_sampled(timeout);
	else if (timeout->stage == TIMEOUT_TERMINATING || timeout->stage == TIMEOUT_KILLING)
		see_to_the_rest(timeout, stage_is_over);
}

void timeout_free(struct timeout *timeout)
{
	if (timeout->stage != TIMEOUT_NONE)
		timer_delete(timeout->timer);
	process_tree_free(&timeout->tree);
}
