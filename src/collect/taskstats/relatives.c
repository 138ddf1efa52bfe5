// SPDX-License-Identifier: MIT
#include "collect/taskstats/relatives.h"

#include <stdio.h>

#define ROUNDS_KEPT 2
#define MAX_ANCESTORS 65536 /* a reused PID could otherwise lead round in a circle */

static struct relative *find(const struct relatives *relatives, int32_t pid)
{
	struct relative *found;

	HASH_FIND(hh, relatives->by_pid, &pid, sizeof(pid), found);
	return found;
}

static struct relative *add(struct relatives *relatives, int32_t pid, int64_t start_ns)
{
	struct relative *added = xcalloc(1, sizeof(*added));

	*added = (struct relative){ .pid = pid,
				    .start_ns = start_ns,
				    .former = find(relatives, pid) };
	if (added->former)
		HASH_REMOVE(relatives->by_pid, added->former);
	HASH_ADD(hh, relatives->by_pid, pid, sizeof(pid), added);
	return added;
}

/* Also frees the processes that had its PID before. */
static void relative_free(struct relative *relative)
{
	for (struct relative *former; relative; relative = former) {
		former = relative->former;
		free(relative->exit);
		free(relative);
	}
}

void relatives_next_round(struct relatives *relatives)
{
	struct relative *latest, *next;

	relatives->round++;
	HASH_ITER (hh, relatives->by_pid, latest, next) {
		struct relative *oldest_kept = NULL;

		for (struct relative *one = latest; one; one = one->former)
			if (one->in_use || one->round + ROUNDS_KEPT >= relatives->round)
				oldest_kept = one;
		if (oldest_kept) {
			relative_free(oldest_kept->former);
			oldest_kept->former = NULL;
			latest->blocked = false;
		} else {
			HASH_REMOVE(relatives->by_pid, latest);
			relative_free(latest);
		}
	}
}

/* taskstats reports a process as it begins to exit, and /proc lists it until it is reaped. */
static bool is_same(const struct relative *relative, const struct polled *polled)
{
	return relative->start_ns == polled->stat.start_ticks * NS_PER_TICK ||
	       (relative->exit && polled->stat.exiting);
}

void relatives_add_poll(struct relatives *relatives, const struct poll *poll)
{
	for (size_t i = 0; i < poll->count; i++) {
		const struct polled *polled = &poll->processes[i];
		struct relative *relative = find(relatives, (int32_t)polled->stat.pid);

		if (!relative || !is_same(relative, polled))
			relative = add(relatives, (int32_t)polled->stat.pid,
				       polled->stat.start_ticks * NS_PER_TICK);
		relative->round = relatives->round;
		relative->watched |= polled->watched;
		relative->blocked = polled->stat.state == 'D';
		if (relative->exit)
			continue;
		relative->ppid = (int32_t)polled->stat.ppid;
		memcpy(relative->comm, polled->stat.comm, sizeof(relative->comm));
		if (!polled->stat.exiting)
			relative->image = polled_image(polled);
	}
}

struct relative *relatives_add_exit(struct relatives *relatives, struct process_exit *exit)
{
	const struct task_exit *sum = &exit->sum;
	struct relative *relative = find(relatives, sum->pid);

	if (!relative || relative->exit || relative->zombie)
		relative = add(relatives, sum->pid, sum->start_ns);
	if ((exit->has_leader || !*relative->comm) && strcmp(relative->comm, sum->comm) != 0) {
		snprintf(relative->comm, sizeof(relative->comm), "%s", sum->comm);
		relative->image = 0;
	}
	relative->ppid = sum->ppid;
	relative->exit = exit;
	relative->round = relatives->round;
	return relative;
}

void relatives_close_zombies(struct relatives *relatives, const struct poll *poll)
{
	for (size_t i = 0; i < poll->count; i++)
		if (polled_is_zombie(&poll->processes[i]))
			find(relatives, (int32_t)poll->processes[i].stat.pid)->zombie = true;
}

struct relative *relatives_parent(const struct relatives *relatives, const struct relative *child)
{
	struct relative *parent = find(relatives, child->ppid);

	/* A poll rounds a birth down to a tick. */
	while (parent && parent->former && parent->start_ns > child->start_ns + NS_PER_TICK)
		parent = parent->former;
	return parent;
}

bool relatives_is_watched(const struct relatives *relatives, const struct poller *poller,
			  const struct relative *process)
{
	for (int i = 0; process && i < MAX_ANCESTORS; i++) {
		if (!poller->selective || process->watched ||
		    poller_has_adopted(poller, process->ppid, process->start_ns / NS_PER_TICK))
			return true;
		process = poller->follow ? relatives_parent(relatives, process) : NULL;
	}
	return false;
}

void relatives_free(struct relatives *relatives)
{
	HASH_RELEASE(relatives->by_pid, relative_free);
}
