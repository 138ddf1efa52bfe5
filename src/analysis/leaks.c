// SPDX-License-Identifier: MIT
#include "analysis/leaks.h"

#include <stdlib.h>

#include "analysis/names.h"

#define BUILD_STEP_US (600 * US_PER_S) /* a compiler may grow for this long */

/* With what has gone to swap, or a leak would seem to stop when memory runs short. */
static int64_t private_kb(const struct row *row)
{
	int64_t uss_kb = measure_value(MEASURE_USS, row);

	if (known(uss_kb))
		return add_known(uss_kb, row->memory.swap_pss);
	return known(row->memory.anonymous) ? add_known(row->memory.anonymous, row->memory.swap)
					    : UNKNOWN;
}

void leak_history_add(struct leak_history *history, const struct row *row)
{
	int64_t kb = private_kb(row);

	if (known(row->memory_owner) || (!known(kb) && row_is_kernel_thread(row)))
		return;
	if (!history->rows++)
		history->first_us = row->time_us;
	history->last_us = row->time_us;
	if (!known(kb)) {
		history->rows_unread++;
		return;
	}
	if (!history->trend)
		history->trend = xcalloc(1, sizeof(*history->trend));
	trend_add(history->trend, (struct trend_point){ row->time_us, kb });
}

static int compare_leaks(const void *a, const void *b)
{
	double first = ((const struct leak *)a)->growth.kb_per_second;
	double second = ((const struct leak *)b)->growth.kb_per_second;

	return (first < second) - (first > second);
}

void leaks_finish(struct leaks *leaks)
{
	if (leaks->count)
		qsort(leaks->at, leaks->count, sizeof(*leaks->at), compare_leaks);
	if (leaks->count > MAX_LEAKS) {
		leaks->dropped += (int64_t)leaks->count - MAX_LEAKS;
		leaks->count = MAX_LEAKS;
	}
}

static void add_leak(struct leaks *leaks, const struct leak *leak)
{
	if (name_is_build_tool(leak->comm) &&
	    leak->growth.to.time_us - leak->growth.from.time_us <= BUILD_STEP_US)
		return;
	leaks->at = grow_array(leaks->at, leaks->count, sizeof(*leak));
	leaks->at[leaks->count++] = *leak;
	if (leaks->count == 2 * MAX_LEAKS)
		leaks_finish(leaks);
}

void leaks_judge(struct leaks *leaks, struct leak_history *history, const char *comm, int64_t pid)
{
	struct leak leak = { .comm = comm, .pid = pid };

	if (history->rows >= TREND_MIN_POINTS &&
	    history->last_us - history->first_us >= TREND_MIN_US) {
		/* A leak need take up only a quarter of the history, and could hide in that. */
		bool readable = history->rows_unread * 4 < history->rows &&
				history->rows - history->rows_unread >= TREND_MIN_POINTS;

		leaks->any_judged = true;
		leaks->any_unreadable |= !readable;
	}
	if (history->trend && trend_is_leak(history->trend, &leak.growth))
		add_leak(leaks, &leak);
	free(history->trend);
	*history = (struct leak_history){ 0 };
}
