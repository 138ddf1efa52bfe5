// SPDX-License-Identifier: MIT
#include "collect/proc/poll.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/clock.h"
#include "base/guard.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/number.h"
#include "collect/proc/activity.h"

static int compare_pids(const void *a, const void *b)
{
	return descending(((const struct polled *)b)->stat.pid,
			  ((const struct polled *)a)->stat.pid);
}

struct polled *poll_find(const struct poll *poll, int64_t pid)
{
	const struct polled key = { .stat.pid = pid };

	return poll->count ? bsearch(&key, poll->processes, poll->count, sizeof(key), compare_pids)
			   : NULL;
}

/* The start time wraps round for a process that is older than a time namespace's boot. */
static void unwrap_start(struct polled *polled)
{
	if (polled->stat.start_ticks > INT64_MAX / NS_PER_TICK)
		polled->stat.start_ticks -= (int64_t)(UINT64_MAX / NS_PER_TICK);
}

bool poller_read_stat(const struct poller *poller, int64_t pid, struct polled *polled)
{
	char text[1024];

	guard_read_stat(pid, text, sizeof(text));
	*polled = (struct polled){ .clock_ns = UNKNOWN };
	if (stat_parse_process(text, &polled->stat))
		return false;
	unwrap_start(polled);
	polled->time_ns = boot_ns();
	if (poller->own_pids)
		polled->clock_ns = proc_cpu_clock_ns(pid);
	return true;
}

/* The progress of read_stats(), which fills in a poll's PIDs and drops the unreadable ones. */
struct polling {
	const struct poller *poller;
	struct poll *poll;
	size_t listed;
	size_t tried;
};

static int read_stats(void *context)
{
	struct polling *polling = context;
	struct poll *poll = polling->poll;

	for (; polling->tried < polling->listed; polling->tried++)
		poll->count +=
			poller_read_stat(polling->poller, poll->processes[polling->tried].stat.pid,
					 &poll->processes[poll->count]);
	return 0;
}

static int poll_all(const struct poller *poller, struct poll *poll)
{
	struct polling polling = { .poller = poller, .poll = poll };
	const struct dirent *entry;
	DIR *directory;

	for (int waits = 0; !(directory = opendir("/proc"));)
		if (!blocking_waits_for_memory(-errno, &waits))
			return log_errno(errno, "cannot list /proc");
	while ((entry = readdir(directory))) {
		int64_t pid = number_parse(entry->d_name, 0);

		if (!known(pid))
			continue;
		poll->processes =
			grow_array(poll->processes, polling.listed, sizeof(struct polled));
		poll->processes[polling.listed++].stat.pid = pid;
	}
	closedir(directory);
	if (polling.listed)
		qsort(poll->processes, polling.listed, sizeof(struct polled), compare_pids);
	return guard_run(read_stats, &polling);
}

static void watch_descendants(struct poll *poll)
{
	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; i < poll->count; i++) {
			struct polled *polled = &poll->processes[i];
			const struct polled *parent = poll_find(poll, polled->stat.ppid);

			if (!polled->watched && parent && parent->watched)
				polled->watched = grew = true;
		}
	}
}

bool poller_has_adopted(const struct poller *poller, int64_t ppid, int64_t start_ticks)
{
	return ppid == poller->reaper && start_ticks >= poller->command_ticks;
}

/* A process stays watched once it is, even if orphaned; one that inherits its PID is not. */
int poller_poll(struct poller *poller)
{
	struct poll poll = { 0 };
	int err = poll_all(poller, &poll);

	for (size_t i = 0; i < poll.count; i++) {
		struct polled *now = &poll.processes[i];
		const struct polled *before = poll_find(&poller->poll, now->stat.pid);

		now->watched =
			!poller->selective || (before && before->watched &&
					       before->stat.start_ticks == now->stat.start_ticks);
		now->watched |= poller_has_adopted(poller, now->stat.ppid, now->stat.start_ticks);
	}
	if (poller->follow)
		watch_descendants(&poll);
	free(poller->poll.processes);
	poller->poll = poll;
	return err;
}

int poller_init(struct poller *poller, const struct backend_config *config)
{
	int err;

	*poller = (struct poller){ .selective = config->only.count,
				   .follow = config->follow,
				   .own_pids = backend_own_pid() == getpid(),
				   .reaper = UNKNOWN };
	err = poller->selective ? poll_all(poller, &poller->poll) : 0;
	for (size_t i = 0; i < config->only.count && !err; i++) {
		struct polled *named = poll_find(&poller->poll, config->only.pids[i]);

		if (!named)
			continue;
		named->watched = true;
		/* Or a daemon could be reparented to init between two polls, and be missed. */
		if (named->stat.pid == config->options->command.pid &&
		    !prctl(PR_SET_CHILD_SUBREAPER, 1)) {
			poller->reaper = named->stat.ppid;
			poller->command_ticks = named->stat.start_ticks;
		}
	}
	return err;
}

void poller_free(struct poller *poller)
{
	free(poller->poll.processes);
}

/*
 * An exec shows in /proc only by what it changes. It almost always moves the environment, since the
 * stack's address is random. A change of Comm may need a new program name too.
 */
uint64_t polled_image(const struct polled *polled)
{
	const struct process_stat *stat = &polled->stat;
	const int64_t numbers[] = { stat->start_ticks, stat->env_end, stat->forked_only,
				    text_hash(stat->comm) };
	uint64_t hash = 0;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		hash = (hash + (uint64_t)numbers[i]) * UINT64_C(0x9e3779b97f4a7c15);
	return (uint64_t)stat->pid << 32 | hash >> 32;
}

void proc_list_threads(glob_t *threads, int64_t pid)
{
	char pattern[48];

	globfree(threads);
	*threads = (glob_t){ 0 };
	snprintf(pattern, sizeof(pattern), "/proc/%" PRId64 "/task/*", pid);
	glob(pattern, GLOB_NOSORT, NULL, threads);
}

int64_t proc_thread_at(const glob_t *threads, size_t index)
{
	return number_parse(strrchr(threads->gl_pathv[index], '/') + 1, 0);
}
