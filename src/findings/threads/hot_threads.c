// SPDX-License-Identifier: MIT
#include "findings/threads/hot_threads.h"

#include <stdio.h>

#define LISTED_OF_PROGRAM 3

static void hot_thread_free(struct hot_thread *thread)
{
	identity_free(&thread->identity);
	thread_stacks_clear(&thread->stack);
	free(thread);
}

/* Drops the thread that was hot for the shortest time, unless all are hot just now. */
static bool make_room(struct hot_threads *threads, int64_t now_us)
{
	struct hot_thread *shortest = NULL;

	if (HASH_COUNT(threads->all) < MAX_HOT_THREADS)
		return true;
	for (struct hot_thread *thread = threads->all; thread; thread = thread->hh.next)
		if (thread->latest_us < now_us && (!shortest || thread->hot_us < shortest->hot_us))
			shortest = thread;
	if (!shortest) {
		threads->dropped = MAX(threads->dropped, 1);
		return false;
	}
	threads->dropped++;
	HASH_REMOVE(threads->all, shortest);
	hot_thread_free(shortest);
	return true;
}

static void add_heat(struct hot_thread *thread, const struct row *row)
{
	const struct identity identity = identity_of(row);

	thread->latest_us = row->time_us;
	if (row->hot_us <= thread->hot_us)
		return;
	identity_update(&thread->identity, &identity);
	snprintf(thread->name, sizeof(thread->name), "%s", row->thread_name ?: "");
	thread->pid = row->tgid;
	thread->hot_us = row->hot_us;
	thread->cpu_ns = row->hot_cpu_ns;
	thread->time_us = row->time_us;
}

void hot_threads_add(struct hot_threads *threads, const struct row *row)
{
	const struct thread_key key = row_thread_key(row);
	bool is_hot = row->kind == ROW_THREAD && row->hot_us > 0;
	struct hot_thread *thread;

	if (!is_hot && !(row->kind == ROW_STACK && row->why_taken == TAKEN_HOT))
		return;
	HASH_FIND(hh, threads->all, &key, sizeof(key), thread);
	if (!thread && is_hot && make_room(threads, row->time_us - MAX(row->interval_us, 0) * 2)) {
		thread = xcalloc(1, sizeof(*thread));
		thread->key = key;
		HASH_ADD(hh, threads->all, key, sizeof(key), thread);
	}
	if (thread && is_hot) {
		add_heat(thread, row);
	} else if (thread) {
		thread_stacks_clear(&thread->stack);
		thread_stacks_add(&thread->stack, row);
	}
}

static int compare_threads(const struct hot_thread *a, const struct hot_thread *b)
{
	return descending(a->cpu_ns, b->cpu_ns);
}

void hot_threads_finish(struct hot_threads *threads)
{
	HASH_SORT(threads->all, compare_threads);
}

void hot_threads_free(struct hot_threads *threads)
{
	HASH_RELEASE(threads->all, hot_thread_free);
}

bool hot_thread_is_one_of_many(const struct hot_threads *threads, const struct hot_thread *thread)
{
	int64_t before = 0;

	for (const struct hot_thread *other = threads->all; other != thread; other = other->hh.next)
		before += identity_compare(&other->identity, &thread->identity) == 0;
	return before >= LISTED_OF_PROGRAM;
}
