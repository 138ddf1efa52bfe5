// SPDX-License-Identifier: MIT
#include "findings/loops/failures.h"

#include <signal.h>

#include "model/message.h"
#include "model/names.h"

/* A process was a service if it lived this long: with a sign that it was one, or mostly idle. */
#define SERVICE_US (2 * US_PER_S)
#define IDLE_SERVICE_US (5 * US_PER_S)

#define FOLLOWS_CHILD_US (5 * US_PER_S)
#define MIN_DOWN_US US_PER_S /* a restart may take this long */

static void failure_free(struct failure *failure)
{
	identity_free(&failure->identity);
	crash_site_free(&failure->site);
	crash_site_free(&failure->worker.site);
	free(failure);
}

static void remove_failure(struct failures *failures, struct failure *failure)
{
	HASH_REMOVE(failures->all, failure);
	failure_free(failure);
}

/* Leaves the key in failures->key. */
static struct failure *find_exactly(struct failures *failures, const struct identity *identity)
{
	struct failure *failure;

	identity_begin_family_key(&failures->key, identity);
	HASH_FIND(hh, failures->all, failures->key.data, failures->key.length, failure);
	return failure;
}

/* See add_failure() for why a failure may have no folder in its key. */
static struct failure *find_failure(struct failures *failures, struct identity identity)
{
	struct failure *failure = failures->all ? find_exactly(failures, &identity) : NULL;

	if (failure || !failures->all || !identity.folder)
		return failure;
	identity.folder = NULL;
	return find_exactly(failures, &identity);
}

static struct failed_child *find_child(struct failures *failures, int64_t ppid, int64_t time_us)
{
	for (struct failed_child *child = failures->children;
	     child < failures->children + RECENT_CHILDREN; child++)
		if (child->ppid == ppid && time_us - child->time_us <= FOLLOWS_CHILD_US)
			return child;
	return NULL;
}

static void child_free(struct failed_child *child)
{
	free(child->last_words);
	crash_site_free(&child->crash.site);
}

static void note_crash(struct worker_crash *crash, const struct row *row)
{
	const struct crash_site site = crash_site_of_row(row);

	crash->pid = row->pid;
	exit_reason_from_row(&crash->exit_reason, row);
	crash_site_add(&crash->site, &site);
}

static void note_child(struct failures *failures, const struct row *row, bool is_worker)
{
	struct failed_child *child = find_child(failures, row->ppid, row->time_us);

	if (!child) {
		child = failures->children;
		for (size_t i = 1; i < RECENT_CHILDREN; i++)
			if (failures->children[i].time_us < child->time_us)
				child = &failures->children[i];
		child_free(child);
		*child = (struct failed_child){ .ppid = row->ppid };
	}
	child->time_us = row->time_us;
	child->is_worker = is_worker;
	if (is_worker && row_is_crash(row))
		note_crash(&child->crash, row);
	if (is_worker && row->last_words &&
	    message_of(row->last_words).rank >= message_of(child->last_words).rank)
		keep_text(&child->last_words, row->last_words);
}

/* A kill by its own parent or manager is meant, like a request to stop. */
static bool has_failed(const struct row *row)
{
	if (row_is_crash(row))
		return true;
	if (row->derived.copied_signal || row->signal == SIGPIPE || row_is_stack_helper(row) ||
	    (exit_was_asked_for(row) && row->handled_signal != SIGHUP))
		return false;
	if (known(row->killer_pid) &&
	    (row->killer_pid == row->ppid || name_is_service_manager(row->killer_comm)))
		return false;
	return known(row->signal) || row->exit_code > 0;
}

static bool was_service(const struct row *row, bool had_workers)
{
	int64_t lived_us = row->time_us - row->start_us;
	const char *name = row_program(row);
	bool daemon = row_is_orphan(row);
	bool at_terminal =
		row->cgroup && (strstr(row->cgroup, "/session-") || strstr(row->cgroup, "-spawn-"));

	if (lived_us < SERVICE_US || name_is_wrapper(name) || name_is_test(name) ||
	    (row->execs == 0 && (!daemon || name_is_wrapper(row->exe))))
		return false;
	if (had_workers || row->socket == SOCKET_LISTENING || row->socket == SOCKET_SERVING ||
	    name_is_service_manager(row->parent_comm))
		return true;
	if (name_is_batch_tool(name) || name_is_test(row->parent_program) ||
	    (name_is_query(name) && folder_is_installed(row->program_folder)))
		return false;
	return daemon || (!at_terminal && row->runtime_ns / NS_PER_US < lived_us / 2 &&
			  (lived_us >= IDLE_SERVICE_US || !known(row->execs)));
}

static void add_failure(struct failures *failures, const struct row *row,
			const struct failed_child *workers)
{
	const struct crash_site site = crash_site_of_row(row);
	struct identity identity = identity_of(row), in_key = identity;
	struct failure *failure;

	/* A script that is older than the run may have left the folder that it was started in. */
	if (!known(row->execs))
		in_key.folder = NULL;
	failure = find_exactly(failures, &in_key);
	if (failure)
		remove_failure(failures, failure);
	if (HASH_COUNT(failures->all) == MAX_FAILURES) {
		failures->dropped++;
		return;
	}
	HASH_ADD_NEW(failures->all, failure, &failures->key);
	failure->identity = identity_copy(&identity);
	exit_reason_from_row(&failure->exit_reason, row);
	crash_site_add(&failure->site, &site);
	if (workers) {
		crash_site_offer_words(&failure->site, workers->last_words);
		failure->worker =
			(struct worker_crash){ workers->crash.pid,
					       .exit_reason = workers->crash.exit_reason };
		crash_site_add(&failure->worker.site, &workers->crash.site);
	}
	failure->pid = row->pid;
	failure->start_us = row->start_us;
	failure->death_us = failure->last_death_us = row->time_us;
}

/* The failure that this process was started after; or NULL. */
static struct failure *find_predecessor(struct failures *failures, const struct row *row)
{
	struct failure *failure = failures->all && row->start_us >= failures->all->death_us
					  ? find_failure(failures, identity_of(row))
					  : NULL;

	return failure && row->start_us >= failure->death_us ? failure : NULL;
}

static void add_exit(struct failures *failures, const struct row *row)
{
	bool failed = !failures->timed_out && has_failed(row);
	const struct failed_child *child =
		failed ? find_child(failures, row->pid, row->time_us) : NULL;
	struct failure *earlier = find_predecessor(failures, row);

	if (failed &&
	    (exit_is_of_worker(row) || (child && !child->is_worker && !row_is_crash(row)))) {
		note_child(failures, row, exit_is_of_worker(row));
	} else if (failed && was_service(row, child && child->is_worker)) {
		if (earlier)
			remove_failure(failures, earlier);
		add_failure(failures, row, child);
		note_child(failures, row, false);
	} else if (failed && earlier) {
		earlier->restarts++;
		earlier->last_death_us = row->time_us;
		crash_site_offer_words(&earlier->site, row->last_words);
		crash_site_offer_words(&earlier->site, child ? child->last_words : NULL);
	} else if (earlier && row->time_us - row->start_us >= MIN_DOWN_US) {
		remove_failure(failures, earlier);
	}
}

bool failures_add(struct failures *failures, const struct row *row)
{
	struct failure *earlier;

	failures->timed_out =
		row->kind == ROW_TIMEOUT || (failures->timed_out && row->kind != ROW_START);
	if (!row_is_process(row) || !known(row->start_us))
		return false;
	if (row->kind == ROW_EXIT) {
		add_exit(failures, row);
		return false;
	}
	earlier = find_predecessor(failures, row);
	if (earlier && row->time_us - row->start_us >= IDLE_SERVICE_US)
		remove_failure(failures, earlier);
	else if (earlier)
		earlier->alive_us = row->time_us;
	return earlier;
}

static struct failure *find_in_loop(struct failures *failures, const struct crash_loop *loop)
{
	struct failure *failure = find_failure(failures, loop->identity);

	return failure && failure->last_death_us >= loop->streak.first_start_us &&
			       failure->death_us <= loop->streak.last_death_us
		       ? failure
		       : NULL;
}

void failures_finish(struct failures *failures, const struct loop_list *loops, int64_t now_us)
{
	struct failure *failure, *next;

	HASH_ITER (hh, failures->all, failure, next)
		if (failure->alive_us > failure->last_death_us ||
		    now_us - failure->last_death_us < MIN_DOWN_US)
			remove_failure(failures, failure);
	for (const struct crash_loop *loop = loops->at; loop && loop < loops->at + loops->count;
	     loop++) {
		failure = find_in_loop(failures, loop);
		if (failure && (loop->still_going || failure->restarts + 1 < MIN_RESTARTS))
			remove_failure(failures, failure);
	}
}

bool failures_include_loop(struct failures *failures, const struct crash_loop *loop)
{
	return find_in_loop(failures, loop);
}

void failures_free(struct failures *failures)
{
	HASH_RELEASE(failures->all, failure_free);
	for (size_t i = 0; i < RECENT_CHILDREN; i++)
		child_free(&failures->children[i]);
	buffer_free(&failures->key);
}
