// SPDX-License-Identifier: MIT
#include "collect/threads/heat.h"

#define COOLING_US (2 * US_PER_S) /* a shorter pause does not end a thread's time of heat */
#define REMINDER_US (300 * US_PER_S)

struct warm_thread {
	int64_t tid;
	int64_t since_us;  /* 0 in a new entry */
	int64_t cpu_ns;	   /* since then */
	int64_t latest_us; /* the end of the latest interval in which it had most of a CPU */
	int64_t told_us;   /* 0 until it is hot */
};

static bool is_most_of(int64_t cpu_ns, int64_t us)
{
	return cpu_ns * 2 > us * NS_PER_US;
}

enum heat_news heat_add(struct heat *heat, struct row *row)
{
	bool is_warm = is_most_of(row->interval_cpu_ns, row->interval_us);
	struct warm_thread *thread =
		is_warm ? sorted_get(&heat->threads, row->tid, sizeof(*thread))
			: sorted_find(&heat->threads, row->tid, sizeof(*thread));
	enum heat_news news;

	if (thread)
		thread->cpu_ns += row->interval_cpu_ns;
	if (!thread || !is_warm)
		return HEAT_NO_NEWS;
	if (!thread->since_us || !is_most_of(thread->cpu_ns, row->time_us - thread->since_us))
		*thread = (struct warm_thread){ row->tid, row->time_us - row->interval_us,
						.cpu_ns = row->interval_cpu_ns };
	thread->latest_us = row->time_us;
	if (row->time_us - thread->since_us < HOT_US)
		return HEAT_NO_NEWS;
	row->hot_us = row->time_us - thread->since_us;
	row->hot_cpu_ns = thread->cpu_ns;
	if (thread->told_us && row->time_us - thread->told_us < REMINDER_US)
		return HEAT_NO_NEWS;
	news = thread->told_us ? HEAT_GOES_ON : HEAT_HAS_BEGUN;
	thread->told_us = row->time_us;
	return news;
}

void heat_end_sample(struct heat *heat, int64_t time_us)
{
	struct warm_thread *threads = heat->threads.at;
	size_t kept = 0;

	for (size_t i = 0; i < heat->threads.count; i++)
		if (time_us - threads[i].latest_us < COOLING_US)
			threads[kept++] = threads[i];
	heat->threads.count = kept;
}
