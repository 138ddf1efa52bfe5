// SPDX-License-Identifier: MIT
#include "collect/threads/watcher.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

#define MAX_ERRANDS 256
#define HURRY_NS (3 * NS_PER_S)
#define SIGNALLED_HURRY_NS NS_PER_S
#define HURRY_POLL_US 1000
#define CLOSING_WAIT_NS (500 * NS_PER_MS)

/*
 * The budget: every second earns 3 ms of CPU time, which is saved up to a limit. An errand starts
 * only while some is left. Over ten minutes that stays below 0.5% of a CPU.
 */
#define EARNED_PER_MILLE 3
#define MAX_SAVED_NS (200 * NS_PER_MS)
/* So that hot threads leave some for a deadlock or a hang. */
#define OVERDRAFT_NS (400 * NS_PER_MS)

struct watcher {
	struct looker looker;
	struct kept_files *kept;
	pthread_t thread;
	bool has_thread;
	bool has_warned;

	pthread_mutex_t lock; /* guards all members below */
	pthread_cond_t changed;
	struct errand *waiting; /* by kind, and then the oldest first */
	size_t waiting_count;
	const struct errand *running;
	struct errand *done;
	int64_t saved_ns;
	int64_t earned_until_ns;
	int64_t missed_checks;
	struct refusal refusal; /* a copy of the probe's, for the main thread */
	bool hurries;
	bool closing;
};

struct watcher *watcher_new(struct stack_queue *stacks, struct kept_files *kept, bool debug)
{
	struct watcher *watcher = xcalloc(1, sizeof(*watcher));

	watcher->looker =
		(struct looker){ probe_new(debug), stacks, .cancel_fd = eventfd(0, EFD_CLOEXEC) };
	watcher->kept = kept;
	watcher->saved_ns = MAX_SAVED_NS;
	watcher->earned_until_ns = boot_ns();
	pthread_mutex_init(&watcher->lock, NULL);
	pthread_cond_init(&watcher->changed, NULL);
	return watcher;
}

void errand_free(struct errand *errand)
{
	threads_free(&errand->threads);
	leak_trace_free(&errand->trace);
	buffer_free(&errand->packed);
	free(errand->asleep.pids);
	free(errand);
}

static int run_errand(struct watcher *watcher, struct errand *errand)
{
	struct looker *looker = &watcher->looker;

	switch (errand->kind) {
	case ERRAND_KEEP_FILES:
		kept_files_open(watcher->kept, errand->pid);
		return 0;
	case ERRAND_DEADLOCKS:
		return look_for_deadlocks(looker, errand->pid, &errand->asleep, &errand->threads);
	case ERRAND_LEAK:
		return trace_leak(
			&(struct trace_request){ errand->pid, TRACE_NS, .looker = looker },
			&errand->trace);
	case ERRAND_TIMEOUT:
	case ERRAND_BLOCKED:
		return look_at_telling(looker, errand->pid, &errand->threads);
	default:
		return look_at_running(looker, errand->tid, &errand->threads);
	}
}

/* While the errand waited, another process may have got the PID, or the thread may have woken. */
static bool is_out_of_date(const struct errand *errand)
{
	const struct thread *thread = threads_find(&errand->threads, errand->tid);

	if (errand->kind == ERRAND_BLOCKED &&
	    (!thread || *state_letter(thread->facts.state) != 'D'))
		return true;
	return errand->threads.count &&
	       errand->threads.at->facts.process.start_ns != errand->start_ns;
}

/*
 * The CPU time that counts against the budget. Loading the programs does not: it happens once, and
 * on a slow machine it would leave nothing for a second process that hangs at the same time.
 */
static int64_t spent_ns(const struct looker *looker)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) + looker->naming_ns -
	       probe_loading_ns(looker->probe);
}

/* Releases the lock meanwhile. */
static void run_first(struct watcher *watcher)
{
	int64_t spent_before_ns = spent_ns(&watcher->looker);
	struct errand *errand = watcher->waiting, **end = &watcher->done;
	int err;

	watcher->waiting = errand->next;
	watcher->waiting_count--;
	watcher->running = errand;
	pthread_mutex_unlock(&watcher->lock);
	err = run_errand(watcher, errand);
	if (is_out_of_date(errand))
		threads_free(&errand->threads);
	pthread_mutex_lock(&watcher->lock);
	watcher->running = NULL;
	watcher->saved_ns -= spent_ns(&watcher->looker) - spent_before_ns;
	watcher->missed_checks += errand->kind == ERRAND_DEADLOCKS && err && err != -ESRCH;
	if (probe_refusal(watcher->looker.probe))
		watcher->refusal = *probe_refusal(watcher->looker.probe);
	while (*end)
		end = &(*end)->next;
	errand->next = NULL;
	*end = errand;
}

/* How long the first errand has to wait for the budget. */
static int64_t delay_ns(struct watcher *watcher)
{
	enum errand_kind kind = watcher->waiting->kind;
	int64_t now_ns = boot_ns(),
		earned_ns = (now_ns - watcher->earned_until_ns) / 1000 * EARNED_PER_MILLE;

	watcher->saved_ns = MIN(watcher->saved_ns + earned_ns, MAX_SAVED_NS);
	watcher->earned_until_ns = now_ns;
	if (watcher->hurries || kind == ERRAND_KEEP_FILES || kind == ERRAND_LEAK)
		return 0;
	return -(watcher->saved_ns + (kind < ERRAND_HOT ? OVERDRAFT_NS : 0)) * 1000 /
	       EARNED_PER_MILLE;
}

static void *work(void *argument)
{
	struct watcher *watcher = argument;

	pthread_mutex_lock(&watcher->lock);
	while (!watcher->closing) {
		int64_t wait_ns = watcher->waiting ? delay_ns(watcher) : 3600 * NS_PER_S;
		const struct timespec limit =
			to_timespec(clock_ns(CLOCK_MONOTONIC) + MAX(wait_ns, 0));

		if (wait_ns > 0)
			pthread_cond_clockwait(&watcher->changed, &watcher->lock, CLOCK_MONOTONIC,
					       &limit);
		else
			run_first(watcher);
	}
	pthread_mutex_unlock(&watcher->lock);
	return NULL;
}

static void remove_waiting(struct watcher *watcher, struct errand **at)
{
	struct errand *errand = *at;

	*at = errand->next;
	watcher->waiting_count--;
	errand_free(errand);
}

static void insert(struct watcher *watcher, struct errand *errand)
{
	struct errand **at = &watcher->waiting;

	for (; *at && (*at)->kind <= errand->kind; at = &(*at)->next) {
		if ((*at)->kind == errand->kind && (*at)->pid == errand->pid &&
		    (*at)->tid == errand->tid) {
			remove_waiting(watcher, at);
			break;
		}
	}
	errand->next = *at;
	*at = errand;
	if (++watcher->waiting_count <= MAX_ERRANDS)
		return;
	while ((*at)->next)
		at = &(*at)->next;
	watcher->missed_checks += (*at)->kind == ERRAND_DEADLOCKS;
	remove_waiting(watcher, at);
}

void watcher_add(struct watcher *watcher, struct errand *errand)
{
	pthread_mutex_lock(&watcher->lock);
	insert(watcher, errand);
	if (!watcher->has_thread)
		watcher->has_thread = !thread_start(&watcher->thread, work, watcher);
	pthread_cond_signal(&watcher->changed);
	pthread_mutex_unlock(&watcher->lock);
}

static bool is_at_work(const struct watcher *watcher)
{
	return watcher->running || (watcher->waiting && watcher->waiting->kind != ERRAND_HOT_AGAIN);
}

void watcher_hurry(struct watcher *watcher)
{
	int64_t began_ns = boot_ns();

	pthread_mutex_lock(&watcher->lock);
	watcher->hurries = true;
	pthread_cond_signal(&watcher->changed);
	while (is_at_work(watcher) &&
	       boot_ns() - began_ns < (blocking_is_told_to_end() ? SIGNALLED_HURRY_NS : HURRY_NS)) {
		pthread_mutex_unlock(&watcher->lock);
		usleep(HURRY_POLL_US);
		pthread_mutex_lock(&watcher->lock);
	}
	watcher->hurries = false;
	pthread_mutex_unlock(&watcher->lock);
}

void watcher_cut_short(struct watcher *watcher)
{
	eventfd_write(watcher->looker.cancel_fd, 1);
}

struct errand *watcher_take(struct watcher *watcher)
{
	struct refusal refusal;
	struct errand *errand;

	pthread_mutex_lock(&watcher->lock);
	errand = watcher->done;
	if (errand)
		watcher->done = errand->next;
	refusal = watcher->refusal;
	pthread_mutex_unlock(&watcher->lock);
	if (refusal.cure && !watcher->has_warned)
		log_warning("cannot take the stacks of living threads: %s; %s", refusal.cause,
			    refusal.cure);
	watcher->has_warned = refusal.cure;
	return errand;
}

int64_t watcher_missed_checks(struct watcher *watcher, bool at_end)
{
	int64_t missed;

	pthread_mutex_lock(&watcher->lock);
	missed = watcher->missed_checks +
		 (at_end && watcher->running && watcher->running->kind == ERRAND_DEADLOCKS);
	for (const struct errand *errand = watcher->waiting; at_end && errand;
	     errand = errand->next)
		missed += errand->kind == ERRAND_DEADLOCKS;
	pthread_mutex_unlock(&watcher->lock);
	return missed;
}

bool watcher_free(struct watcher *watcher)
{
	const struct timespec limit = to_timespec(clock_ns(CLOCK_MONOTONIC) + CLOSING_WAIT_NS);

	if (!watcher)
		return true;
	pthread_mutex_lock(&watcher->lock);
	watcher->closing = watcher->has_warned = true;
	pthread_cond_signal(&watcher->changed);
	pthread_mutex_unlock(&watcher->lock);
	watcher_cut_short(watcher);
	if (watcher->has_thread &&
	    pthread_clockjoin_np(watcher->thread, NULL, CLOCK_MONOTONIC, &limit))
		return false;
	while (watcher->waiting)
		remove_waiting(watcher, &watcher->waiting);
	for (struct errand *errand; (errand = watcher_take(watcher));)
		errand_free(errand);
	probe_free(watcher->looker.probe);
	close(watcher->looker.cancel_fd);
	free(watcher);
	return true;
}
