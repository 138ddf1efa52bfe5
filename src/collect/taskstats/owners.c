// SPDX-License-Identifier: MIT
#include "collect/taskstats/owners.h"

#include <errno.h>
#include <glob.h>
#include <linux/cn_proc.h>
#include <linux/connector.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/number.h"
#include "collect/taskstats/netlink.h"

/* A thread of a process that has, or has had, more than one. */
struct owned_thread {
	int32_t tid;
	int32_t pid;
	UT_hash_handle hh;
};

int32_t thread_owners_take(struct thread_owners *owners, int32_t tid)
{
	struct owned_thread *thread;
	int32_t pid;

	HASH_FIND(hh, owners->threads, &tid, sizeof(tid), thread);
	if (!thread)
		return 0;
	pid = thread->pid;
	HASH_REMOVE(owners->threads, thread);
	free(thread);
	return pid;
}

static void set_owner(struct thread_owners *owners, int32_t tid, int32_t pid)
{
	struct owned_thread *thread;

	HASH_FIND(hh, owners->threads, &tid, sizeof(tid), thread);
	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->tid = tid;
		HASH_ADD(hh, owners->threads, tid, sizeof(tid), thread);
	}
	thread->pid = pid;
}

static void add_task(struct thread_owners *owners, int32_t tid, int32_t pid)
{
	if (tid == pid)
		return;
	set_owner(owners, tid, pid);
	set_owner(owners, pid, pid);
}

static void add_event(struct thread_owners *owners, const struct proc_event *event)
{
	owners->listening = true;
	if (event->what != PROC_EVENT_FORK)
		return;
	/* The ID may be stale: a thread that calls exec gives up its TID without an exit. */
	thread_owners_take(owners, event->event_data.fork.child_pid);
	add_task(owners, event->event_data.fork.child_pid, event->event_data.fork.child_tgid);
}

void thread_owners_update(struct thread_owners *owners)
{
	struct netlink_message message;
	struct netlink_span payload;
	int err;

	while (!(err = netlink_receive(owners->fd, 0, &message, &payload)) || err == -ENOBUFS ||
	       err == -EBADMSG) {
		struct proc_event event;

		owners->overflowed |= err == -ENOBUFS;
		if (err || payload.bytes < sizeof(struct cn_msg) + sizeof(event))
			continue;
		memcpy(&event, payload.at + sizeof(struct cn_msg), sizeof(event));
		add_event(owners, &event);
	}
}

static int ask_for_events(const struct thread_owners *owners)
{
	const enum proc_cn_mcast_op operation = PROC_CN_MCAST_LISTEN;
	const struct cn_msg header = { .id = { CN_IDX_PROC, CN_VAL_PROC },
				       .len = sizeof(operation) };
	char payload[sizeof(header) + sizeof(operation)];

	memcpy(mempcpy(payload, &header, sizeof(header)), &operation, sizeof(operation));
	return netlink_send(owners->fd, NLMSG_DONE, payload, sizeof(payload));
}

static void add_existing_threads(struct thread_owners *owners)
{
	glob_t found = { 0 };

	glob("/proc/[0-9]*/task/*", GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *pid = found.gl_pathv[i] + strlen("/proc/");

		add_task(owners, (int32_t)number_parse(strrchr(pid, '/') + 1, 0),
			 (int32_t)number_scan(&(const char *){ pid }));
	}
	globfree(&found);
}

int thread_owners_open(struct thread_owners **result)
{
	struct thread_owners *owners = *result = xcalloc(1, sizeof(*owners));
	int err;

	owners->fd = netlink_open(NETLINK_CONNECTOR, CN_IDX_PROC);
	err = owners->fd < 0 ? owners->fd : ask_for_events(owners);
	if (err)
		return err;
	add_existing_threads(owners);
	/* The kernel answers with an event of its own. */
	thread_owners_update(owners);
	return owners->listening ? 0 : -ENOENT;
}

void thread_owners_close(struct thread_owners *owners)
{
	if (!owners)
		return;
	if (owners->fd >= 0)
		close(owners->fd);
	HASH_RELEASE(owners->threads, free);
	free(owners);
}
