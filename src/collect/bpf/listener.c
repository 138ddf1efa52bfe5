// SPDX-License-Identifier: MIT
#include "collect/bpf/listener.h"

#include <bpf/bpf.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "model/names.h"

#define UNLIMITED_NS (60 * NS_PER_S)
#define DETACHED_PER_ATTACHED 11 /* keeps the time attached safely under a tenth */
#define MAX_CREDIT_NS (30 * NS_PER_S)
#define MIN_ATTACHED_NS (100 * NS_PER_MS) /* attaching has a cost of its own */
#define LEAST_WAIT_NS (2 * NS_PER_S)	  /* for the program's next death */
#define LISTEN_AGAIN_NS (300 * NS_PER_S)  /* a long loop's cause may change */
#define HEARD_END_NS (200 * NS_PER_MS)
#define SETTLED_NS (5 * NS_PER_S)
#define TROUBLE_NS (3 * NS_PER_S)

struct listener {
	struct bpf_hooks *hooks;
	struct listening listening;
	int timer_fd;
	int link_fd; /* -1 while the hook is not attached */
	int64_t due_ns;
};

void listening_init(struct listening *listening, int64_t now_ns)
{
	*listening =
		(struct listening){ .free_until_ns = now_ns + UNLIMITED_NS, .updated_ns = now_ns };
}

/*
 * A request to stop is no failure, unless it cuts a worker off from its client. A closed pipe is
 * none, and grep's finding nothing is none.
 */
static bool is_failure(const struct death *death)
{
	int signal = WIFSIGNALED(death->wait_status) ? WTERMSIG(death->wait_status) : 0;

	if (signal == SIGTERM)
		return death->forked && death->serving;
	if (signal)
		return signal != SIGINT && signal != SIGHUP && signal != SIGPIPE;
	return death->wait_status && !(WEXITSTATUS(death->wait_status) == 1 && !death->folder &&
				       name_is_query(death->program));
}

/* The end of a server that had been running, or the crash of one of its workers. */
static bool is_first_trouble(const struct death *death)
{
	if (name_is_query(death->program) || name_is_wrapper(death->program))
		return false;
	return death->time_ns - death->start_ns >= SETTLED_NS ||
	       (death->forked && WIFSIGNALED(death->wait_status) &&
		signal_has_stack((__u32)WTERMSIG(death->wait_status)));
}

/* A new key replaces the program that failed longest ago. */
static struct failing *get_failing(struct listening *listening, uint32_t key)
{
	struct failing *oldest = listening->failing;

	for (struct failing *failing = oldest; failing < listening->failing + MAX_FAILING;
	     failing++) {
		if (failing->last_death_ns && failing->key == key)
			return failing;
		if (failing->last_death_ns < oldest->last_death_ns)
			oldest = failing;
	}
	*oldest = (struct failing){ .key = key };
	return oldest;
}

/* Without enough credit to stay attached until the next death, listens only around its time. */
static void expect_next_death(const struct listening *listening, struct failing *failing,
			      int64_t death_ns)
{
	int64_t period_ns = MAX(death_ns - failing->last_death_ns, 0);
	int64_t credit_ns =
		MIN(listening->credit_ns + period_ns / DETACHED_PER_ATTACHED, MAX_CREDIT_NS);
	int64_t margin_ns = MAX(listening->free_until_ns - death_ns, 0) + credit_ns / 2;

	if (period_ns <= MAX(margin_ns, MIN_ATTACHED_NS)) {
		failing->from_ns = death_ns;
		failing->to_ns = death_ns + MAX(3 * period_ns, LEAST_WAIT_NS);
	} else {
		failing->from_ns = death_ns + period_ns - margin_ns;
		failing->to_ns = death_ns + period_ns + margin_ns;
	}
}

/* Whether the hook was attached for the whole life, or at least for its last burst of words. */
static bool was_heard(const struct listening *listening, const struct death *death)
{
	return listening->attached_ns &&
	       listening->attached_ns < MAX(death->start_ns, death->time_ns - HEARD_END_NS);
}

bool listening_add_exit(struct listening *listening, const struct death *death)
{
	uint32_t program = text_hash(death->program) + text_hash(death->folder);
	bool heard, in_trouble;
	struct failing *failing;

	if (!is_failure(death))
		return false;
	failing = get_failing(listening, program + (uint32_t)death->wait_status);
	in_trouble = program == listening->troubled_program &&
		     death->time_ns < listening->troubled_until_ns;
	heard = failing->lives_to_hear && was_heard(listening, death);
	if (heard) {
		failing->lives_to_hear--;
		failing->heard_ns = death->time_ns;
	} else if (failing->last_death_ns && !failing->lives_to_hear &&
		   (!failing->heard_ns || death->time_ns - failing->heard_ns > LISTEN_AGAIN_NS)) {
		failing->lives_to_hear = LIVES_TO_HEAR;
	} else if (!failing->last_death_ns && !in_trouble && is_first_trouble(death)) {
		listening->troubled_program = program;
		listening->troubled_until_ns = death->time_ns + TROUBLE_NS;
	}
	if (failing->lives_to_hear)
		expect_next_death(listening, failing, death->time_ns);
	failing->last_death_ns = death->time_ns;
	return heard || (in_trouble && listening->attached_ns && !failing->heard_ns);
}

static void update_credit(struct listening *listening, int64_t now_ns)
{
	int64_t passed_ns = MAX(now_ns - MAX(listening->updated_ns, listening->free_until_ns), 0);

	listening->credit_ns +=
		listening->attached_ns ? -passed_ns : passed_ns / DETACHED_PER_ATTACHED;
	listening->credit_ns = MIN(listening->credit_ns, MAX_CREDIT_NS);
	listening->updated_ns = now_ns;
}

/* Returns whether a death is expected now, and lowers *next_ns to when that may change. */
static bool expects_death(const struct listening *listening, int64_t now_ns, int64_t *next_ns)
{
	bool expected = now_ns < listening->troubled_until_ns;

	if (expected)
		*next_ns = MIN(*next_ns, listening->troubled_until_ns);
	for (size_t i = 0; i < MAX_FAILING; i++) {
		const struct failing *failing = &listening->failing[i];

		if (!failing->lives_to_hear || now_ns >= failing->to_ns)
			continue;
		expected |= now_ns >= failing->from_ns;
		*next_ns = MIN(*next_ns,
			       now_ns >= failing->from_ns ? failing->to_ns : failing->from_ns);
	}
	return expected;
}

int64_t listening_update(struct listening *listening, int64_t now_ns)
{
	int64_t next_ns = INT64_MAX, left_ns;
	bool wanted = expects_death(listening, now_ns, &next_ns);

	update_credit(listening, now_ns);
	left_ns = MAX(listening->free_until_ns - now_ns, 0) + listening->credit_ns;
	if (!wanted && listening->attached_ns &&
	    now_ns < listening->attached_ns + MIN_ATTACHED_NS) {
		wanted = true;
		next_ns = MIN(next_ns, listening->attached_ns + MIN_ATTACHED_NS);
	}
	if (wanted && left_ns >= (listening->attached_ns ? 1 : MIN_ATTACHED_NS)) {
		listening->attached_ns = listening->attached_ns ?: now_ns;
		return MIN(next_ns, now_ns + left_ns);
	}
	listening->attached_ns = 0;
	return wanted ? MIN(next_ns,
			    now_ns + (MIN_ATTACHED_NS - left_ns + 1) * DETACHED_PER_ATTACHED)
		      : next_ns;
}

/* On the clock of the kernel's records, which a time namespace does not move. */
static int64_t kernel_now_ns(const struct listener *listener)
{
	return boot_ns() - listener->hooks->globals->boottime_offset_ns;
}

struct listener *listener_new(struct bpf_hooks *hooks)
{
	int timer_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC);
	struct listener *listener;

	if (timer_fd < 0)
		return NULL;
	listener = xcalloc(1, sizeof(*listener));
	listener->hooks = hooks;
	listener->timer_fd = timer_fd;
	listener->link_fd = -1;
	listener->due_ns = INT64_MAX;
	listening_init(&listener->listening, kernel_now_ns(listener));
	return listener;
}

static void detach(struct listener *listener)
{
	if (listener->link_fd >= 0)
		close(listener->link_fd);
	listener->link_fd = -1;
}

void listener_free(struct listener *listener)
{
	if (!listener)
		return;
	detach(listener);
	close(listener->timer_fd);
	free(listener);
}

bool listener_add_exit(struct listener *listener, const struct death *death)
{
	listener->due_ns = 0;
	return listening_add_exit(&listener->listening, death);
}

/* Attaching can outlast several lives of a fast loop, whose Stderr is then not captured. */
static void attach(struct listener *listener)
{
	struct recorder_bpf__bss *globals = listener->hooks->globals;

	globals->listening_since_ns = (__u64)kernel_now_ns(listener);
	listener->link_fd = bpf_raw_tracepoint_open(NULL, listener->hooks->on_syscall_exit);
	listener->listening.attached_ns = kernel_now_ns(listener);
	if (listener->link_fd < 0)
		__atomic_add_fetch(&globals->losses.last_words, 1, __ATOMIC_RELAXED);
}

void listener_update(struct listener *listener)
{
	int64_t now_ns = kernel_now_ns(listener);
	bool was_attached = listener->listening.attached_ns;
	struct itimerspec timer = { 0 };

	if (now_ns < listener->due_ns)
		return;
	listener->due_ns = listening_update(&listener->listening, now_ns);
	if (listener->due_ns != INT64_MAX)
		timer.it_value = to_timespec(listener->due_ns - now_ns);
	timerfd_settime(listener->timer_fd, 0, &timer, NULL);
	if (!listener->listening.attached_ns)
		detach(listener);
	else if (!was_attached)
		attach(listener);
}

int listener_timer_fd(const struct listener *listener)
{
	return listener->timer_fd;
}
