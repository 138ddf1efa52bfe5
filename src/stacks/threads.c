// SPDX-License-Identifier: MIT
#include "stacks/threads.h"

#include <stdlib.h>
#include <string.h>

#include "base/globs.h"
#include "model/stack.h"

#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_REPORTED 0x7f
#define TASK_NOLOAD 0x400
#define TASK_HELD 0x9000 /* frozen, or waiting for a PREEMPT_RT lock */

#define LOCKING_FRAMES 8 /* with libc's debug file, inlined functions come first */

struct thread *threads_add(struct threads *threads, const struct thread_facts *facts)
{
	struct thread *thread;

	threads->at = grow_array(threads->at, threads->count, sizeof(*thread));
	thread = &threads->at[threads->count++];
	*thread = (struct thread){ *facts, .cpu_ns = UNKNOWN, .owner_tid = UNKNOWN,
				   .deadlock_tid = UNKNOWN };
	/* A name that was copied in the middle of a rename may lack its NUL. */
	thread->facts.name[COMM_BYTES - 1] = '\0';
	return thread;
}

struct thread *threads_find(const struct threads *threads, int64_t tid)
{
	for (size_t i = 0; i < threads->count; i++)
		if (threads->at[i].facts.tid == tid)
			return &threads->at[i];
	return NULL;
}

void threads_filter(struct threads *threads, bool (*keeps)(const struct thread *thread))
{
	size_t kept = 0;

	for (size_t i = 0; i < threads->count; i++) {
		struct thread *thread = &threads->at[i];

		if (keeps && keeps(thread)) {
			threads->at[kept++] = *thread;
			continue;
		}
		free(thread->stack);
		free(thread->build_ids);
		threads->is_whole = false;
	}
	threads->count = kept;
}

void threads_free(struct threads *threads)
{
	threads_filter(threads, NULL);
	free(threads->at);
	*threads = (struct threads){ 0 };
}

const char *state_letter(uint32_t state)
{
	static const char *const letters[] = { "R", "S", "D", "T", "t", "X", "Z", "P" };

	if ((state & TASK_NOLOAD) && (state & TASK_UNINTERRUPTIBLE))
		return "I";
	if (state & TASK_HELD)
		return "D";
	state &= TASK_REPORTED;
	return letters[state ? 32 - __builtin_clz(state) : 0];
}

/* A thread that a condition variable has woken takes its mutex again. */
static bool is_locking_mutex(const char *cell)
{
	struct stack stack;

	stack_parse(&stack, cell);
	for (size_t i = 0; i < MIN(stack.count, LOCKING_FRAMES); i++)
		if (stack.frames[i].function &&
		    globs_match(
			    "*pthread_mutex_lock* *pthread_mutex_cond_lock *pthread_cond_*wait* mtx_lock __mtx_lock ",
			    stack.frames[i].function))
			return true;
	return false;
}

void threads_confirm_mutexes(struct threads *threads)
{
	for (size_t i = 0; i < threads->count; i++) {
		struct mutex_wait *mutex = &threads->at[i].facts.mutex;

		if (!mutex->owner ||
		    (mutex->kind == MUTEX_PLAIN && !is_locking_mutex(threads->at[i].stack)))
			*mutex = (struct mutex_wait){ 0 };
	}
}

/* NULL if the thread waits for no mutex, or for one that no living thread of its process holds. */
static struct thread *find_owner(const struct threads *threads, const struct thread *waiter)
{
	for (size_t i = 0; waiter->facts.mutex.owner && i < threads->count; i++)
		if (threads->at[i].facts.own_tid == waiter->facts.mutex.owner &&
		    threads->at[i].facts.has_user_stack)
			return &threads->at[i];
	return NULL;
}

/* The lowest TID in the ring of waits that leads back to `start`; or UNKNOWN. */
static int64_t ring_through(const struct threads *threads, struct thread *const *owners,
			    size_t start)
{
	int64_t lowest = INT64_MAX;
	size_t at = start;

	for (size_t steps = 0; steps < threads->count && threads->at[at].is_steady && owners[at];
	     steps++) {
		lowest = MIN(lowest, threads->at[at].facts.tid);
		at = (size_t)(owners[at] - threads->at);
		if (at == start)
			return lowest;
	}
	return UNKNOWN;
}

static int64_t first_waiter_for(const struct threads *threads, uint64_t address)
{
	int64_t lowest = INT64_MAX;

	for (size_t i = 0; i < threads->count; i++)
		if (threads->at[i].is_steady && threads->at[i].facts.mutex.address == address)
			lowest = MIN(lowest, threads->at[i].facts.tid);
	return lowest;
}

bool threads_find_deadlocks(struct threads *threads)
{
	struct thread **owners = xcalloc(threads->count, sizeof(void *));
	bool found = false;

	for (size_t i = 0; i < threads->count; i++)
		owners[i] = find_owner(threads, &threads->at[i]);
	for (size_t i = 0; i < threads->count; i++) {
		struct thread *thread = &threads->at[i];
		const struct mutex_wait *mutex = &thread->facts.mutex;

		thread->owner_tid = owners[i] ? owners[i]->facts.tid : UNKNOWN;
		thread->deadlock_tid = ring_through(threads, owners, i);
		if (!owners[i] && mutex->owner && mutex->is_private && thread->is_steady &&
		    threads->is_whole) {
			thread->owner_tid = ENDED_OWNER;
			thread->deadlock_tid = first_waiter_for(threads, mutex->address);
		}
		found |= known(thread->deadlock_tid);
	}
	free(owners);
	return found;
}

/* A thread with what it is sorted by. */
struct ranked {
	struct thread thread;
	int rank;
	int64_t alike;
};

/* Python's threads are joined through a lock. */
static bool is_joining(const struct thread *thread)
{
	const char *stack = thread->stack ?: "";

	return thread->facts.is_joining || strstr(stack, "join (python) threading.py") ||
	       strstr(stack, "_shutdown (python) threading.py");
}

static int rank_of(const struct thread *thread)
{
	bool joins = is_joining(thread);
	const bool traits[] = {
		known(thread->deadlock_tid),	 *state_letter(thread->facts.state) == 'D',
		thread->facts.mutex.owner,	 thread->samples || !thread->facts.state,
		thread->facts.is_main && !joins, !joins,
	};
	int rank = 0;

	while (rank < (int)ARRAY_SIZE(traits) && !traits[rank])
		rank++;
	return rank;
}

/* 0 for two threads that can be shown as one. */
static int compare_looks(const struct thread *a, const struct thread *b)
{
	int order = descending(rank_of(b), rank_of(a));

	if (!order)
		order = descending(b->deadlock_tid, a->deadlock_tid);
	if (!order && known(a->deadlock_tid))
		return descending(b->facts.tid, a->facts.tid);
	if (!order)
		order = strcmp(a->stack ?: "", b->stack ?: "");
	if (!order)
		order = strcmp(state_letter(a->facts.state), state_letter(b->facts.state));
	return order ? order : descending(b->owner_tid, a->owner_tid);
}

static int compare_ranked(const void *a, const void *b)
{
	const struct ranked *first = a, *second = b;
	int order = descending(second->rank, first->rank);

	if (!order && !known(first->thread.deadlock_tid))
		order = descending(second->alike, first->alike);
	if (!order)
		order = compare_looks(&first->thread, &second->thread);
	return order ? order : descending(second->thread.facts.tid, first->thread.facts.tid);
}

/* The first pass brings equal stacks together, so that the second can go by their number. */
void threads_sort(struct threads *threads)
{
	struct ranked *ranked = xcalloc(threads->count, sizeof(*ranked));

	for (int pass = 0; pass < 2 && threads->count; pass++) {
		for (size_t i = 0, alike = 0, end = 0; i < threads->count; i++) {
			if (pass && i == end)
				end += alike = threads_alike(threads, i);
			ranked[i] = (struct ranked){ threads->at[i], rank_of(&threads->at[i]),
						     (int64_t)alike };
		}
		qsort(ranked, threads->count, sizeof(*ranked), compare_ranked);
		for (size_t i = 0; i < threads->count; i++)
			threads->at[i] = ranked[i].thread;
	}
	free(ranked);
}

size_t threads_alike(const struct threads *threads, size_t first)
{
	size_t end = first + 1;

	while (end < threads->count && compare_looks(&threads->at[first], &threads->at[end]) == 0)
		end++;
	return end - first;
}
