// SPDX-License-Identifier: MIT
#include "pipeline/thread_totals.h"

static void total_free(struct thread_total *total)
{
	free(total->program);
	free(total->name);
	free(total);
}

static int compare_totals(const struct thread_total *a, const struct thread_total *b)
{
	return descending(a->cpu_ns, b->cpu_ns);
}

void thread_totals_sort(struct thread_totals *totals)
{
	HASH_SORT(totals->all, compare_totals);
}

static void forget_half(struct thread_totals *totals)
{
	struct thread_total *total, *next;
	size_t seen = 0;

	thread_totals_sort(totals);
	HASH_ITER (hh, totals->all, total, next) {
		if (seen++ < MAX_THREAD_TOTALS / 2)
			continue;
		HASH_REMOVE(totals->all, total);
		total_free(total);
		totals->forgotten++;
	}
}

void thread_totals_add(struct thread_totals *totals, const struct row *row)
{
	const struct thread_key key = row_thread_key(row);
	struct thread_total *total;

	HASH_FIND(hh, totals->all, &key, sizeof(key), total);
	if (!total) {
		if (HASH_COUNT(totals->all) == MAX_THREAD_TOTALS)
			forget_half(totals);
		total = xcalloc(1, sizeof(*total));
		*total = (struct thread_total){
			.key = key, .pid = row->tgid, .cpu_ns = UNKNOWN, .wait_ns = UNKNOWN
		};
		HASH_ADD(hh, totals->all, key, sizeof(key), total);
	}
	keep_text(&total->program, row_program(row));
	keep_text(&total->name, row->thread_name ?: "");
	total->cpu_ns = add_known(total->cpu_ns, row->interval_cpu_ns);
	total->wait_ns = add_known(total->wait_ns, row->interval_wait_ns);
}

void thread_totals_free(struct thread_totals *totals)
{
	HASH_RELEASE(totals->all, total_free);
}
