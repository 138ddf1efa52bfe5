// SPDX-License-Identifier: MIT
#include "collect/listening.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/hash.h"
#include "model/names.h"

#define FREE_NS (60 * NS_PER_S)
#define REST_PER_SECOND 11 /* seconds without the hook, which leaves a margin below a tenth */
#define MAX_CREDIT_NS (30 * NS_PER_S)
#define SHORTEST_NS (100 * NS_PER_MS)	 /* attaching has a cost of its own */
#define LEAST_WAIT_NS (2 * NS_PER_S)	 /* for the next run */
#define LISTEN_AGAIN_NS (300 * NS_PER_S) /* a long loop's cause may change */

void listening_init(struct listening *listening, int64_t now_ns)
{
	*listening = (struct listening){ .free_until_ns = now_ns + FREE_NS, .updated_ns = now_ns };
}

/* A request to stop is no failure, nor is a closed pipe, nor grep's finding nothing. */
static bool is_failure(const char *program, int wait_status)
{
	int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;

	if (signal)
		return signal != SIGTERM && signal != SIGINT && signal != SIGHUP &&
		       signal != SIGPIPE;
	return wait_status && !(WEXITSTATUS(wait_status) == 1 && name_is_query(program));
}

/* A new one takes the place of the one that failed longest ago. */
static struct failing *get_failing(struct listening *listening, uint32_t key)
{
	struct failing *oldest = listening->failing;

	for (struct failing *one = oldest; one < listening->failing + MAX_FAILING; one++) {
		if (one->last_death_ns && one->key == key)
			return one;
		if (one->last_death_ns < oldest->last_death_ns)
			oldest = one;
	}
	*oldest = (struct failing){ .key = key };
	return oldest;
}

/* If there is not credit enough to listen all the way to its next death, listens around that. */
static void expect_next_death(const struct listening *listening, struct failing *failing,
			      int64_t death_ns)
{
	int64_t period_ns = MAX(death_ns - failing->last_death_ns, 0);
	int64_t credit_ns = MIN(listening->credit_ns + period_ns / REST_PER_SECOND, MAX_CREDIT_NS);
	int64_t margin_ns = MAX(listening->free_until_ns - death_ns, 0) + credit_ns / 2;

	if (period_ns <= MAX(margin_ns, SHORTEST_NS)) {
		failing->from_ns = death_ns;
		failing->to_ns = death_ns + MAX(3 * period_ns, LEAST_WAIT_NS);
	} else {
		failing->from_ns = death_ns + period_ns - margin_ns;
		failing->to_ns = death_ns + period_ns + margin_ns;
	}
}

bool listening_add_exit(struct listening *listening, const char *program, int wait_status,
			int64_t death_ns)
{
	struct failing *failing;
	bool heard;

	if (!is_failure(program, wait_status))
		return false;
	failing = get_failing(listening, text_hash(program) + (uint32_t)wait_status);
	heard = failing->runs_to_hear && listening->attached_ns &&
		listening->attached_ns < death_ns;
	if (heard) {
		failing->runs_to_hear--;
		failing->heard_ns = death_ns;
	} else if (failing->last_death_ns && !failing->runs_to_hear &&
		   (!failing->heard_ns || death_ns - failing->heard_ns > LISTEN_AGAIN_NS)) {
		failing->runs_to_hear = RUNS_TO_HEAR;
	}
	if (failing->runs_to_hear)
		expect_next_death(listening, failing, death_ns);
	failing->last_death_ns = death_ns;
	return heard;
}

static void update_credit(struct listening *listening, int64_t now_ns)
{
	int64_t passed_ns = MAX(now_ns - MAX(listening->updated_ns, listening->free_until_ns), 0);

	listening->credit_ns += listening->attached_ns ? -passed_ns : passed_ns / REST_PER_SECOND;
	listening->credit_ns = MIN(listening->credit_ns, MAX_CREDIT_NS);
	listening->updated_ns = now_ns;
}

/* Returns whether a death is expected now, and lowers *next_ns to when that may change. */
static bool expects_death(const struct listening *listening, int64_t now_ns, int64_t *next_ns)
{
	bool expected = false;

	for (size_t i = 0; i < MAX_FAILING; i++) {
		const struct failing *one = &listening->failing[i];

		if (!one->runs_to_hear || now_ns >= one->to_ns)
			continue;
		expected |= now_ns >= one->from_ns;
		*next_ns = MIN(*next_ns, now_ns >= one->from_ns ? one->to_ns : one->from_ns);
	}
	return expected;
}

int64_t listening_update(struct listening *listening, int64_t now_ns)
{
	int64_t next_ns = INT64_MAX, left_ns;
	bool wanted = expects_death(listening, now_ns, &next_ns);

	update_credit(listening, now_ns);
	left_ns = MAX(listening->free_until_ns - now_ns, 0) + listening->credit_ns;
	if (!wanted && listening->attached_ns && now_ns < listening->attached_ns + SHORTEST_NS) {
		wanted = true;
		next_ns = MIN(next_ns, listening->attached_ns + SHORTEST_NS);
	}
	if (wanted && left_ns >= (listening->attached_ns ? 1 : SHORTEST_NS)) {
		listening->attached_ns = listening->attached_ns ?: now_ns;
		return MIN(next_ns, now_ns + left_ns);
	}
	listening->attached_ns = 0;
	return wanted ? MIN(next_ns, now_ns + (SHORTEST_NS - left_ns + 1) * REST_PER_SECOND)
		      : next_ns;
}
