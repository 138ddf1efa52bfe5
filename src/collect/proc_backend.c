// SPDX-License-Identifier: MIT
/* The back end that polls /proc: it needs no privilege, and sees nothing between samples. */
#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/guard.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/number.h"
#include "collect/backend.h"
#include "collect/proc_activity.h"
#include "collect/zombies.h"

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

struct proc_backend {
	struct backend base;
	struct backend_config config;
	bool own_pids;	/* /proc numbers processes as system calls do */
	int64_t reaper; /* this process, if it adopts a command's orphans */
	int64_t command_ticks;
	struct poll poll;
	size_t visited; /* of its processes */
	struct zombies zombies;
	struct buffer file;
	glob_t threads;
	char exe[PATH_MAX];
	char state[2];
};

static int compare_pids(const void *a, const void *b)
{
	return descending(((const struct polled *)b)->stat.pid,
			  ((const struct polled *)a)->stat.pid);
}

static struct polled *find(const struct poll *poll, int64_t pid)
{
	const struct polled key = { .stat.pid = pid };

	return poll->count ? bsearch(&key, poll->processes, poll->count, sizeof(key), compare_pids)
			   : NULL;
}

/* The kernel's count wraps round for a process that is older than a time namespace's boot. */
static void unwrap_start(struct polled *polled)
{
	if (polled->stat.start_ticks > INT64_MAX / NS_PER_TICK)
		polled->stat.start_ticks -= (int64_t)(UINT64_MAX / NS_PER_TICK);
}

/* Under guard_run(): the file waits while the process is stuck in an exec. */
static bool read_stat(const struct proc_backend *backend, int64_t pid, struct polled *polled)
{
	char path[32], text[1024];
	ssize_t got;

	snprintf(path, sizeof(path), "/proc/%" PRId64 "/stat", pid);
	got = guard_read_file(pid, path, text, sizeof(text) - 1);
	text[MAX(got, 0)] = '\0';
	*polled = (struct polled){ .clock_ns = UNKNOWN };
	if (stat_parse_process(text, &polled->stat))
		return false;
	unwrap_start(polled);
	polled->time_ns = boot_ns();
	if (backend->own_pids)
		polled->clock_ns = proc_cpu_clock_ns(pid);
	return true;
}

/* The file has only whole ticks; the process's CPU clock has the scheduler's own count. */
static int64_t runtime_ns(const struct polled *polled)
{
	const struct process_stat *stat = &polled->stat;

	return known(polled->clock_ns) ? polled->clock_ns
				       : (stat->user_ticks + stat->system_ticks) * NS_PER_TICK;
}

/* Turns a poll that has only PIDs into one of the processes that could be read. */
struct polling {
	const struct proc_backend *backend;
	struct poll *poll;
	size_t listed;
	size_t tried;
};

static int read_stats(void *context)
{
	struct polling *polling = context;
	struct poll *poll = polling->poll;

	for (; polling->tried < polling->listed; polling->tried++)
		poll->count += read_stat(polling->backend, poll->processes[polling->tried].stat.pid,
					 &poll->processes[poll->count]);
	return 0;
}

static int poll_all(const struct proc_backend *backend, struct poll *poll)
{
	struct polling polling = { .backend = backend, .poll = poll };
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
			const struct polled *parent = find(poll, polled->stat.ppid);

			if (!polled->watched && parent && parent->watched)
				polled->watched = grew = true;
		}
	}
}

/* A process stays watched once it is, even if orphaned; one that inherits its PID is not. */
static int list_live(struct backend *base, bool last)
{
	struct proc_backend *backend = (struct proc_backend *)base;
	struct poll poll = { 0 };
	int err = poll_all(backend, &poll);

	zombies_clear(&backend->zombies);
	for (size_t i = 0; i < poll.count; i++) {
		struct polled *now = &poll.processes[i];
		const struct polled *before = find(&backend->poll, now->stat.pid);

		if (now->stat.state == 'Z' && now->stat.threads == 1)
			zombies_add(&backend->zombies, now->stat.ppid);
		now->watched = !backend->config.only.count ||
			       (before && before->watched &&
				before->stat.start_ticks == now->stat.start_ticks);
		now->watched |= now->stat.ppid == backend->reaper &&
				now->stat.start_ticks >= backend->command_ticks;
	}
	if (backend->config.follow)
		watch_descendants(&poll);
	free(backend->poll.processes);
	backend->poll = poll;
	backend->visited = 0;
	return err;
}

/* For a process whose main thread has exited. Returns 0 if no thread is left. */
static pid_t find_live_thread(struct proc_backend *backend, int64_t pid, char *state)
{
	struct polled thread;
	char pattern[48];
	pid_t found = 0;

	globfree(&backend->threads);
	backend->threads = (glob_t){ 0 };
	snprintf(pattern, sizeof(pattern), "/proc/%" PRId64 "/task/*", pid);
	glob(pattern, GLOB_NOSORT, NULL, &backend->threads);
	for (size_t i = 0; i < backend->threads.gl_pathc && !found; i++) {
		int64_t tid = number_parse(strrchr(backend->threads.gl_pathv[i], '/') + 1, 0);

		if (read_stat(backend, tid, &thread) && !thread.stat.exiting) {
			found = (pid_t)tid;
			*state = thread.stat.state;
		}
	}
	return found;
}

/* Returns false if the process has gone. */
static bool read_details(struct proc_backend *backend, const struct polled *polled, pid_t tid,
			 struct row *row)
{
	char path[48], exe[sizeof(backend->exe) - 1];
	struct process_status status;
	ssize_t length;

	if (buffer_read_file(&backend->file, "/proc/%d/status", tid) ||
	    stat_parse_status(backend->file.data, &status))
		return false;
	row->uid = status.uid;
	row->vss_kb = status.vss;
	row->peak_rss_kb = status.peak_rss;
	row->memory.rss = status.rss;
	row->memory.anonymous = status.anonymous;
	row->memory.swap = status.swap;
	if (backend->config.activity) {
		proc_activity_fill_row(backend->base.provides, tid, &status, row);
		row->zombies = zombies_of(&backend->zombies, polled->stat.pid);
	}
	if (!backend->config.details)
		return true;

	snprintf(path, sizeof(path), "/proc/%d/exe", tid);
	length = guard_readlink(polled->stat.pid, path, exe, sizeof(exe));
	if (length > 0) {
		*(char *)mempcpy(backend->exe, exe, (size_t)length) = '\0';
		row->exe = backend->exe;
	}
	if (!buffer_read_file(&backend->file, "/proc/%d/cgroup", tid))
		row->cgroup = stat_parse_cgroup(backend->file.data);
	return true;
}

static bool have_same_mm(int64_t pid, int64_t other)
{
	return syscall(SYS_kcmp, (pid_t)pid, (pid_t)other, KCMP_VM, 0UL, 0UL) == 0;
}

/*
 * An exec shows in /proc only by what it changes. It all but always moves the environment, since
 * the stack's place is random; and a process may need naming afresh when its Comm changes too.
 */
static uint64_t image_of(const struct process_stat *stat)
{
	const int64_t numbers[] = { stat->start_ticks, stat->env_end, stat->forked_only,
				    text_hash(stat->comm) };
	uint64_t hash = 0;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		hash = (hash + (uint64_t)numbers[i]) * UINT64_C(0x9e3779b97f4a7c15);
	return (uint64_t)stat->pid << 32 | hash >> 32;
}

static bool describe(struct proc_backend *backend, const struct polled *polled,
		     struct process *process)
{
	const struct process_stat *stat = &polled->stat;
	const struct polled *parent = find(&backend->poll, stat->ppid);
	struct row *row = &process->row;

	*process = (struct process){
		.key = { stat->pid, backend->config.boot_unix_ns / NS_PER_US +
					    stat->start_ticks * US_PER_TICK },
		.kthread = stat->kthread,
		.reader_tid = (pid_t)stat->pid,
		.image = image_of(stat),
		.forked_only = stat->forked_only,
		.cputime.runtime_ns = runtime_ns(polled),
		.cputime.ticked = { stat->user_ticks, stat->system_ticks },
	};
	backend->state[0] = stat->state;
	if (stat->exiting)
		process->reader_tid = find_live_thread(backend, stat->pid, backend->state);
	row_clear(row);
	row->event = EVENT_LIVE;
	row->time_us = (backend->config.boot_unix_ns + polled->time_ns) / NS_PER_US;
	row->comm = stat->comm;
	row->ppid = stat->ppid;
	row->parent_comm = parent ? parent->stat.comm : NULL;
	row->state = backend->state;
	row->threads = stat->threads;
	row->execs = stat->forked_only ? 0 : UNKNOWN;
	row->minor_faults = stat->minor_faults;
	row->major_faults = stat->major_faults;
	/* An exec always gives a process an address space of its own. */
	if ((backend->base.provides & HAS_SHARING) && stat->forked_only && !stat->kthread &&
	    have_same_mm(stat->pid, stat->ppid))
		row->memory_owner = stat->ppid;
	if (!backend->config.details && !backend->config.counters && !backend->config.activity)
		return process->reader_tid;
	return process->reader_tid && read_details(backend, polled, process->reader_tid, row);
}

static int visit_live(struct backend *base, visit_fn *visit, void *context)
{
	struct proc_backend *backend = (struct proc_backend *)base;
	int err = 0;

	for (; backend->visited < backend->poll.count && !err; backend->visited++) {
		const struct polled *polled = &backend->poll.processes[backend->visited];
		struct process process;

		if (polled->watched && (!polled->stat.kthread || backend->config.kthreads) &&
		    describe(backend, polled, &process))
			err = visit(context, &process);
	}
	return err;
}

static void close_backend(struct backend *base)
{
	struct proc_backend *backend = (struct proc_backend *)base;

	free(backend->poll.processes);
	zombies_clear(&backend->zombies);
	buffer_free(&backend->file);
	globfree(&backend->threads);
	free(backend);
}

int backend_open_proc(struct backend **result, const struct backend_config *config,
		      struct refusal *refusal)
{
	struct proc_backend *backend = xcalloc(1, sizeof(*backend));
	int err = privilege_keep(COLLECTOR_CAPABILITIES(config));

	backend->base = (struct backend){
		.list_live = list_live,
		.visit_live = visit_live,
		.close = close_backend,
		.provides = BACKEND_BASICS,
		.backlog_fd = -1,
	};
	backend->config = *config;
	backend->reaper = UNKNOWN;
	backend->own_pids = backend_own_pid() == getpid();
	if (backend->own_pids && have_same_mm(getpid(), getpid()))
		backend->base.provides |= HAS_SHARING;
	if (config->activity)
		backend->base.provides |= proc_activity_provides(backend->own_pids);
	if (!err && config->only.count)
		err = poll_all(backend, &backend->poll);
	if (err) {
		close_backend(&backend->base);
		return err;
	}
	for (size_t i = 0; i < config->only.count; i++) {
		struct polled *named = find(&backend->poll, config->only.pids[i]);

		if (!named)
			continue;
		named->watched = true;
		/* Between two polls a daemon would otherwise slip away to init. */
		if (named->stat.pid == config->command && !prctl(PR_SET_CHILD_SUBREAPER, 1)) {
			backend->reaper = named->stat.ppid;
			backend->command_ticks = named->stat.start_ticks;
		}
	}
	*result = &backend->base;
	return 0;
}
