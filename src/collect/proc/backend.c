// SPDX-License-Identifier: MIT
#include "collect/proc/backend.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/guard.h"
#include "collect/proc/activity.h"
#include "collect/waits.h"
#include "collect/zombies.h"
#include "procfs/cgroup.h"

#define KERNEL_STACK_BYTES 1024

struct proc_backend {
	struct backend base;
	struct backend_config config;
	struct poller poller;
	size_t visited; /* processes of the latest poll */
	struct zombies zombies;
	struct waits waits;
	struct buffer file;
	glob_t threads;
	char exe[PATH_MAX];
	char state[2];
};

/*
 * On x86 before Linux 5.16, wchan is always 0, and reading `stack` instead takes CAP_SYS_ADMIN.
 * This tests init and kthreadd, one of which is almost certainly asleep.
 */
static uint64_t capabilities_for_waits(void)
{
	struct buffer wchan = { 0 };
	bool broken = true;

	for (int pid = 1; pid <= 2; pid++)
		broken &= !buffer_read_file(&wchan, "/proc/%d/wchan", pid) &&
			  strcmp(wchan.data, "0") == 0;
	buffer_free(&wchan);
	return broken ? CAPABILITY(CAP_SYS_ADMIN) : 0;
}

/* `stack` has lines such as "[<0>] vfs_write+0xc4/0x3e0". The last may have been cut. */
static void read_frames(int64_t pid, int64_t tid, char frames[KERNEL_STACK_BYTES])
{
	char *out = frames;

	proc_read_thread_file(pid, tid, "wchan", frames, KERNEL_STACK_BYTES);
	if (strcmp(frames, "0") != 0)
		return;
	proc_read_thread_file(pid, tid, "stack", frames, KERNEL_STACK_BYTES);
	for (char *line = frames, *end; (end = strchr(line, '\n')); line = end + 1) {
		char *name = memchr(line, ' ', (size_t)(end - line));

		if (!name)
			continue;
		*end = '\t';
		out = (char *)memmove(out, name + 1, (size_t)(end - name)) + (end - name);
	}
	*out = '\0';
}

static void add_wait(struct proc_backend *backend, int64_t pid, int64_t tid, struct row *row)
{
	struct process_status status;
	char frames[KERNEL_STACK_BYTES];

	if (buffer_read_file(&backend->file, "/proc/%" PRId64 "/task/%" PRId64 "/status", pid,
			     tid) ||
	    stat_parse_status(backend->file.data, &status) ||
	    (backend->base.all_waits ? status.state == 'R' : status.state != 'D'))
		return;
	read_frames(pid, tid, frames);
	waits_add(&backend->waits,
		  &(struct wait){ tid, status.state == 'D',
				  add_known(status.voluntary_switches, status.involuntary_switches),
				  frames },
		  row);
}

/*
 * Under guard_run(). Adds the process's blocked threads or, with all_waits, all sleeping ones.
 * wchan names only the innermost function, and state D includes sleeps that SIGKILL would end.
 */
static void add_waits(struct proc_backend *backend, const struct process_stat *stat,
		      struct row *row)
{
	if (backend->base.all_waits || stat->state == 'D')
		add_wait(backend, stat->pid, stat->pid, row);
	if (stat->threads == 1)
		return;
	proc_list_threads(&backend->threads, stat->pid);
	for (size_t i = 0; i < backend->threads.gl_pathc; i++)
		if (proc_thread_at(&backend->threads, i) != stat->pid)
			add_wait(backend, stat->pid, proc_thread_at(&backend->threads, i), row);
}

/* /proc/PID/stat has only whole ticks; the process's CPU clock has the scheduler's own count. */
static int64_t runtime_ns(const struct polled *polled)
{
	const struct process_stat *stat = &polled->stat;

	return known(polled->clock_ns) ? polled->clock_ns
				       : (stat->user_ticks + stat->system_ticks) * NS_PER_TICK;
}

static int list_live(struct backend *base, bool last)
{
	struct proc_backend *backend = (struct proc_backend *)base;
	const struct poll *poll = &backend->poller.poll;
	int err = poller_poll(&backend->poller);

	zombies_clear(&backend->zombies);
	backend->config.sharers->count = 0;
	for (size_t i = 0; i < poll->count; i++) {
		const struct process_stat *stat = &poll->processes[i].stat;

		if (polled_is_zombie(&poll->processes[i]))
			zombies_add(&backend->zombies, stat->ppid);
		sharers_add(backend->config.sharers,
			    (struct sharer){ .env_end = stat->env_end,
					     .pid = stat->pid,
					     .rss_kb = stat->rss_pages * (getpagesize() / 1024),
					     .minor_faults = stat->minor_faults });
	}
	waits_begin_listing(&backend->waits);
	backend->visited = 0;
	return err;
}

/* For a process whose main thread has exited. Returns 0 if no thread is left. */
static pid_t find_live_thread(struct proc_backend *backend, int64_t pid, char *state)
{
	struct polled thread;
	pid_t found = 0;

	proc_list_threads(&backend->threads, pid);
	for (size_t i = 0; i < backend->threads.gl_pathc && !found; i++) {
		int64_t tid = proc_thread_at(&backend->threads, i);

		if (poller_read_stat(&backend->poller, tid, &thread) && !thread.stat.exiting) {
			found = (pid_t)tid;
			*state = thread.stat.state;
		}
	}
	return found;
}

/* Returns false if the process has gone. */
static bool read_details(struct proc_backend *backend, const struct polled *polled,
			 struct process *process)
{
	pid_t tid = process->reader_tid;
	struct row *row = &process->row;
	char path[48], exe[sizeof(backend->exe) - 1];
	struct process_status status;
	ssize_t length;

	if (buffer_read_file(&backend->file, "/proc/%d/status", tid) ||
	    stat_parse_status(backend->file.data, &status))
		return false;
	row->uid = status.uid;
	row->euid = status.euid;
	row->vss_kb = status.vss;
	row->peak_rss_kb = status.peak_rss;
	row->memory.rss = status.rss;
	row->memory.anonymous = status.anonymous;
	row->memory.swap = status.swap;
	process->shmem_kb = MAX(status.shmem, 0);
	if (backend->config.options->activity) {
		proc_activity_fill_row(backend->base.provides, tid, &status, row);
		row->zombies = zombies_of(&backend->zombies, polled->stat.pid);
	}

	snprintf(path, sizeof(path), "/proc/%d/exe", tid);
	length = guard_readlink(polled->stat.pid, path, exe, sizeof(exe));
	if (length > 0) {
		*(char *)mempcpy(backend->exe, exe, (size_t)length) = '\0';
		row->exe = backend->exe;
	}
	if (buffer_read_file(&backend->file, "/proc/%d/cgroup", tid))
		return true;
	for (const char *at = backend->file.data; *at; at++)
		process->cgroups_id = hash_mix(process->cgroups_id, (unsigned char)*at);
	row->cgroup = cgroup_parse_path(backend->file.data, NULL);
	return true;
}

static bool have_same_mm(int64_t pid, int64_t other)
{
	return syscall(SYS_kcmp, (pid_t)pid, (pid_t)other, KCMP_VM, 0UL, 0UL) == 0;
}

static bool describe(struct proc_backend *backend, const struct polled *polled,
		     struct process *process)
{
	const struct process_stat *stat = &polled->stat;
	const struct polled *parent = poll_find(&backend->poller.poll, stat->ppid);
	struct row *row = &process->row;

	*process = (struct process){
		.key = { stat->pid, backend->config.boot_unix_ns / NS_PER_US +
					    stat->start_ticks * US_PER_TICK },
		.kthread = stat->kthread,
		.reader_tid = (pid_t)stat->pid,
		.env_end = stat->env_end,
		.image = polled_image(polled),
		.forked_only = stat->forked_only,
		.cputime.runtime_ns = runtime_ns(polled),
		.cputime.ticked = { stat->user_ticks, stat->system_ticks },
	};
	backend->state[0] = stat->state;
	if (stat->exiting)
		process->reader_tid = find_live_thread(backend, stat->pid, backend->state);
	row_clear(row);
	row->kind = ROW_LIVE;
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
	if (backend->config.options->activity && !polled_is_zombie(polled))
		add_waits(backend, stat, row);
	process->exiting = !process->reader_tid && known(row->blocked_tid);
	if (process->exiting)
		process->reader_tid = (pid_t)row->blocked_tid;
	return process->reader_tid && read_details(backend, polled, process);
}

/* The poll was a while ago, and the old name must not get a new program's counters. */
static bool describe_across_exec(struct proc_backend *backend, struct polled *polled,
				 struct process *process)
{
	struct polled fresh;

	if (!describe(backend, polled, process))
		return false;
	if (polled->stat.kthread || process->row.vss_kb == polled->stat.vss_kb)
		return true;
	if (!poller_read_stat(&backend->poller, polled->stat.pid, &fresh) ||
	    fresh.stat.start_ticks != polled->stat.start_ticks)
		return false;
	if (polled_image(&fresh) == polled_image(polled))
		return true;
	fresh.watched = true;
	*polled = fresh;
	return describe(backend, polled, process);
}

static int visit_live(struct backend *base, visit_fn *visit, void *context)
{
	struct proc_backend *backend = (struct proc_backend *)base;
	int err = 0;

	for (; backend->visited < backend->poller.poll.count && !err; backend->visited++) {
		struct polled *polled = &backend->poller.poll.processes[backend->visited];
		struct process process;

		if (polled->watched &&
		    (!polled->stat.kthread || backend->config.options->kthreads) &&
		    describe_across_exec(backend, polled, &process))
			err = visit(context, &process);
	}
	return err;
}

static void close_backend(struct backend *base)
{
	struct proc_backend *backend = (struct proc_backend *)base;

	poller_free(&backend->poller);
	waits_free(&backend->waits);
	zombies_clear(&backend->zombies);
	buffer_free(&backend->file);
	globfree(&backend->threads);
	free(backend);
}

int backend_open_proc(struct backend **result, const struct backend_config *config,
		      struct refusal *refusal)
{
	struct proc_backend *backend = xcalloc(1, sizeof(*backend));
	int err = privilege_keep(COLLECTOR_CAPABILITIES(config) |
				 (config->options->activity ? capabilities_for_waits() : 0));

	backend->base = (struct backend){
		.list_live = list_live,
		.visit_live = visit_live,
		.close = close_backend,
		.provides = BACKEND_BASICS,
		.backlog_fd = -1,
	};
	backend->config = *config;
	if (!err)
		err = poller_init(&backend->poller, config);
	if (err) {
		close_backend(&backend->base);
		return err;
	}
	if (backend->poller.own_pids && have_same_mm(getpid(), getpid()))
		backend->base.provides |= HAS_SHARING;
	if (config->options->activity)
		backend->base.provides |=
			HAS_HANGS | proc_activity_provides(backend->poller.own_pids);
	*result = &backend->base;
	return 0;
}

const struct poller *proc_backend_poller(const struct backend *base)
{
	return &((const struct proc_backend *)base)->poller;
}
