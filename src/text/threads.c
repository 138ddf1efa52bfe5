// SPDX-License-Identifier: MIT
#include "text/threads.h"

#include <inttypes.h>
#include <math.h>

#include "model/stack.h"

#define THREADS_SHOWN 4

struct word fmt_thread(const char *name, int64_t tid)
{
	struct word word;

	snprintf(word.text, sizeof(word.text), "%.*s (%" PRId64 ")", COMM_LENGTH, name, tid);
	return word;
}

struct phrase fmt_mutex_wait(int64_t tid, int64_t owner, const char *owner_name)
{
	struct phrase phrase = { "waits for a mutex " };

	if (owner == tid)
		phrase_add(&phrase, "that it holds itself");
	else if (owner > 0)
		phrase_add(&phrase, "that %s holds",
			   fmt_thread(owner_name ?: "thread", owner).text);
	else
		phrase_add(&phrase, owner ? "that is held elsewhere" : "whose owner has ended");
	return phrase;
}

static double percent_of(int64_t cpu_ns, int64_t in_us)
{
	return (double)cpu_ns * 100 / NS_PER_US / (double)MAX(in_us, 1);
}

struct word fmt_cpu_share(int64_t cpu_ns, int64_t in_us)
{
	struct word word = { "-" };

	if (known(cpu_ns))
		snprintf(word.text, sizeof(word.text), "%.0f%%", percent_of(cpu_ns, in_us));
	return word;
}

void cpu_share_json(struct json *json, int64_t cpu_ns, int64_t in_us)
{
	json_fixed(json, "cpu_percent",
		   known(cpu_ns) ? llround(percent_of(cpu_ns, in_us) * 10) : UNKNOWN, 1);
}

void describe_deadlock(struct finding_text *text, const struct coverage *coverage,
		       const struct deadlock *deadlock)
{
	const struct thread_stack *first = deadlock->threads.at;
	size_t count = deadlock->threads.count;

	phrase_add(&text->headline, ": %s %s for ", fmt_counted((int64_t)count, "thread").text,
		   count == 1 ? "waits" : "wait");
	if (!first->mutex_owner)
		phrase_add(&text->headline, "the mutex of a thread that has ended");
	else
		phrase_add(&text->headline,
			   count == 1 ? "a mutex of its own" : "each other's mutexes");
	if (deadlock->processes.count > 1)
		phrase_add(&text->headline, ", in each of %s",
			   fmt_counted((int64_t)deadlock->processes.count, "process").text);
	phrase_add(&text->detail, "%sPID %" PRId64 ", %s at %s",
		   deadlock->processes.count > 1 ? "last " : "", deadlock->pid,
		   deadlock->was_killed ? "ended by a signal" : "seen",
		   fmt_time(coverage, deadlock->time_us).text);
	if (known(deadlock->waited_us))
		phrase_add(&text->detail, " after waiting for %s or more",
			   fmt_duration(deadlock->waited_us).text);
}

void describe_hot_thread(struct finding_text *text, const struct coverage *coverage,
			 const struct hot_thread *thread)
{
	phrase_add(&text->headline, ": ");
	if (thread->key.tid != thread->pid)
		phrase_add(&text->headline, "thread %s used ",
			   fmt_thread(thread->name, thread->key.tid).text);
	phrase_add(&text->headline, "%s of a CPU for %s",
		   fmt_cpu_share(thread->cpu_ns, thread->hot_us).text,
		   fmt_duration(thread->hot_us).text);
	phrase_add(&text->detail, "PID %" PRId64 " from %s to %s", thread->pid,
		   fmt_time(coverage, thread->time_us - thread->hot_us).text,
		   fmt_time(coverage, thread->time_us).text);
}

static void add_thread(struct phrase *line, const struct thread_stacks *threads,
		       const struct thread_stack *thread)
{
	const struct thread_stack *owner = thread_stacks_find(threads, thread->mutex_owner);

	phrase_add(line, "%s", fmt_thread(thread->name, thread->tid).text);
	if (thread->threads > 1)
		phrase_add(line, ", like %s,", fmt_counted(thread->threads - 1, "other").text);
	if (known(thread->mutex_owner))
		phrase_add(
			line, " %s, ",
			fmt_mutex_wait(thread->tid, thread->mutex_owner, owner ? owner->name : NULL)
				.text);
	else
		phrase_add(line, *thread->state == 'R' ? " runs " : " is ");
}

/* Where a living thread is, a bare address is no bad pointer, and means nothing to a reader. */
static struct phrase fmt_place(const char *cell)
{
	struct stack stack;

	stack_parse(&stack, cell);
	if (!stack.count)
		return (struct phrase){ "unknown code" };
	return frame_is_jitted(stack.frames) ? (struct phrase){ "code that a JIT compiler made" }
					     : fmt_stack(cell, false);
}

void fmt_thread_stacks(struct site_lines *lines, const struct thread_stacks *threads, bool named)
{
	int64_t more = 0;

	for (size_t i = 0; i < threads->count; i++) {
		const struct thread_stack *thread = &threads->at[i];
		struct phrase *line;

		if (i >= THREADS_SHOWN) {
			more += thread->threads;
			continue;
		}
		line = site_lines_add(lines);
		if (named || threads->count > 1 || thread->threads > 1)
			add_thread(line, threads, thread);
		phrase_add(line, "in %s", fmt_place(thread->stack).text);
	}
	if (more)
		phrase_add(site_lines_add(lines), "and %s", fmt_counted(more, "more thread").text);
}

void thread_stacks_json(struct json *json, const struct thread_stacks *threads)
{
	json_open(json, "threads", '[');
	for (size_t i = 0; i < threads->count; i++) {
		const struct thread_stack *thread = &threads->at[i];

		json_open(json, NULL, '{');
		json_integer(json, "tid", thread->tid);
		json_text(json, "name", thread->name);
		json_text(json, "state", *thread->state ? thread->state : NULL);
		json_integer(json, "count", thread->threads);
		json_integer(json, "mutex_owner", thread->mutex_owner);
		stack_json(json, thread->stack, thread->build_ids);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void deadlock_json(struct json *json, const struct deadlock *deadlock)
{
	json_integer(json, "pid", deadlock->pid);
	json_integer(json, "processes", (int64_t)deadlock->processes.count);
	json_fixed(json, "seconds", deadlock->waited_us, 6);
	thread_stacks_json(json, &deadlock->threads);
}

void hot_thread_json(struct json *json, const struct hot_thread *thread)
{
	const struct thread_stack *stack =
		thread->stack.count ? thread->stack.at : &(struct thread_stack){ 0 };

	json_integer(json, "pid", thread->pid);
	json_integer(json, "tid", thread->key.tid);
	json_text(json, "name", thread->name);
	cpu_share_json(json, thread->cpu_ns, thread->hot_us);
	json_fixed(json, "seconds", thread->hot_us, 6);
	stack_json(json, stack->stack, stack->build_ids);
}
