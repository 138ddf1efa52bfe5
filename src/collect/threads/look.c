// SPDX-License-Identifier: MIT
#include "collect/threads/look.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "stacks/profile.h"

#define HURRIED_LOOK_NS (100 * NS_PER_MS)
#define MAX_HURRIED_STACKS 128
#define MAX_NAMED_SAMPLES 40 /* of one thread */
#define AT_WORK_PERCENT 25   /* of a CPU: then its samples tell more than where it sleeps now */

static bool is_cancelled(const struct looker *looker)
{
	return poll(&(struct pollfd){ .fd = looker->cancel_fd, .events = POLLIN }, 1, 0) > 0;
}

static struct stack_cells name_stack(struct looker *looker, const struct stack_record *stack)
{
	struct stack_cells cells = { 0 };

	if (stack && !is_cancelled(looker))
		cells = stack_queue_name(looker->stacks, stack);
	looker->naming_ns += cells.cpu_ns;
	return cells;
}

static void take_sleeping_stack(struct looker *looker, struct thread *thread)
{
	struct stack_record *stack = thread->facts.has_user_stack && !is_cancelled(looker)
					     ? probe_copy(looker->probe, thread->facts.tid)
					     : NULL;
	const struct stack_cells cells = name_stack(looker, stack);

	thread->stack = cells.stack;
	thread->build_ids = cells.build_ids;
	free(stack);
}

static void take_shared_stack(struct looker *looker, struct thread *thread,
			      const struct stack_records *samples)
{
	char *stacks[MAX_NAMED_SAMPLES], *build_ids[MAX_NAMED_SAMPLES];
	struct shared_stack shared;
	size_t count = 0;

	for (size_t i = 0; i < samples->count && count < MAX_NAMED_SAMPLES; i++) {
		const struct stack_cells cells = name_stack(
			looker,
			samples->at[i]->thread.tid == thread->facts.tid ? samples->at[i] : NULL);

		stacks[count] = cells.stack;
		build_ids[count] = cells.build_ids;
		count += cells.stack != NULL;
	}
	if (!count)
		return;
	shared = profile_shared_stack(stacks, count);
	thread->stack = shared.stack;
	thread->samples = (int64_t)count;
	thread->samples_sharing = shared.samples;
	keep_text(&thread->build_ids, build_ids[shared.sample]);
	while (count--) {
		free(stacks[count]);
		free(build_ids[count]);
	}
}

/* Lists the threads again, and notes what each has done since `threads` was listed. */
static int list_again(struct looker *looker, int64_t pid, struct threads *threads)
{
	struct threads before = *threads;
	int err;

	*threads = (struct threads){ 0 };
	err = probe_list(looker->probe, pid, threads);
	for (size_t i = 0; i < threads->count; i++) {
		struct thread *thread = &threads->at[i];
		const struct thread_facts *now = &thread->facts;
		const struct thread *earlier =
			i < before.count && before.at[i].facts.tid == now->tid
				? &before.at[i]
				: threads_find(&before, now->tid);

		/* One that the whole first listing lacks was born since. */
		if (earlier || before.is_whole)
			thread->cpu_ns = (int64_t)(now->runtime_ns -
						   (earlier ? earlier->facts.runtime_ns : 0));
		thread->is_steady =
			earlier && earlier->facts.switches == now->switches &&
			memcmp(&earlier->facts.mutex, &now->mutex, sizeof(now->mutex)) == 0;
	}
	threads_free(&before);
	return err;
}

static int compare_likely_runners(const void *a, const void *b)
{
	const struct thread_facts *first = &((const struct thread *)a)->facts,
				  *second = &((const struct thread *)b)->facts;
	int order = descending(!first->state, !second->state);

	return order ? order : descending((int64_t)first->runtime_ns, (int64_t)second->runtime_ns);
}

/* The threads that run now and, unless `only_running`, those that have run most. */
static void choose_sampled(struct sampling *sampling, const struct threads *threads,
			   bool only_running)
{
	struct thread *sorted = xreallocarray(NULL, threads->count, sizeof(*sorted));

	qsort(memcpy(sorted, threads->at, threads->count * sizeof(*sorted)), threads->count,
	      sizeof(*sorted), compare_likely_runners);
	for (size_t i = 0; i < threads->count && sampling->count < MAX_SAMPLED_THREADS; i++)
		if (sorted[i].facts.has_user_stack && !(only_running && sorted[i].facts.state))
			sampling->tids[sampling->count++] = sorted[i].facts.tid;
	free(sorted);
}

static void take_stack(struct looker *looker, struct thread *thread,
		       const struct stack_records *samples, int64_t for_ns)
{
	bool at_work = !thread->facts.state || thread->cpu_ns >= for_ns / 100 * AT_WORK_PERCENT;

	if (at_work)
		take_shared_stack(looker, thread, samples);
	if (!thread->stack)
		take_sleeping_stack(looker, thread);
	if (!thread->stack && !at_work)
		take_shared_stack(looker, thread, samples);
}

static int look(struct looker *looker, int64_t pid, int64_t *for_ns, bool hurried,
		struct threads *threads)
{
	struct sampling sampling = { .for_ns = *for_ns, .cancel_fd = looker->cancel_fd };
	int err = probe_list(looker->probe, pid, threads);
	struct stack_records samples = { 0 };
	int64_t began_ns = boot_ns();

	if (err)
		return err;
	choose_sampled(&sampling, threads, hurried);
	if (sampling.count)
		err = probe_sample(looker->probe, &sampling, &samples);
	*for_ns = boot_ns() - began_ns;
	err = err ?: list_again(looker, pid, threads);
	threads_find_deadlocks(threads);
	threads_sort(threads);
	for (size_t i = 0; !err && i < MIN(threads->count, hurried ? MAX_HURRIED_STACKS : SIZE_MAX);
	     i++)
		take_stack(looker, &threads->at[i], &samples, *for_ns);
	stack_records_free(&samples);
	threads_confirm_mutexes(threads);
	threads_find_deadlocks(threads);
	threads_sort(threads);
	return err;
}

int look_at_all(struct looker *looker, int64_t pid, int64_t *for_ns, struct threads *threads)
{
	return look(looker, pid, for_ns, false, threads);
}

int look_at_telling(struct looker *looker, int64_t pid, struct threads *threads)
{
	int64_t for_ns = HURRIED_LOOK_NS;
	int err = look(looker, pid, &for_ns, true, threads);

	threads_filter(threads, thread_has_stack);
	return err;
}

int look_at_running(struct looker *looker, int64_t tid, struct threads *threads)
{
	const struct sampling sampling = { { tid }, 1, LOOK_NS, looker->cancel_fd };
	struct stack_records samples = { 0 };
	int err = probe_sample(looker->probe, &sampling, &samples);

	if (samples.count)
		take_shared_stack(looker, threads_add(threads, &samples.at[0]->thread), &samples);
	stack_records_free(&samples);
	threads_filter(threads, thread_has_stack);
	return err;
}

static bool is_deadlocked(const struct thread *thread)
{
	return known(thread->deadlock_tid);
}

int look_for_deadlocks(struct looker *looker, int64_t pid, const struct pid_list *long_asleep,
		       struct threads *threads)
{
	int err = probe_list(looker->probe, pid, threads) ?: list_again(looker, pid, threads);
	size_t taken = 0;

	threads_find_deadlocks(threads);
	for (size_t i = 0; i < threads->count; i++) {
		struct thread *thread = &threads->at[i];
		bool alone =
			thread->owner_tid == thread->facts.tid || thread->owner_tid == ENDED_OWNER;

		thread->is_steady &= !alone || pid_list_holds(long_asleep, thread->facts.tid);
		if (!is_deadlocked(thread) || !thread->is_steady || taken++ >= MAX_HURRIED_STACKS)
			continue;
		take_sleeping_stack(looker, thread);
		err = thread->stack ? err : -EAGAIN;
	}
	threads_confirm_mutexes(threads);
	threads_find_deadlocks(threads);
	threads_filter(threads, is_deadlocked);
	threads_sort(threads);
	return err;
}
