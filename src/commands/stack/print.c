// SPDX-License-Identifier: MIT
#include "commands/stack/print.h"

#include <inttypes.h>

#include "commands/living.h"
#include "text/crash_sites.h"
#include "text/table.h"
#include "text/threads.h"

#define THREADS_NAMED 6 /* of those with one stack */

static struct word fmt_thread_of(const struct thread *thread)
{
	return fmt_thread(thread->facts.name, thread->facts.tid);
}

static struct phrase fmt_wait(const struct threads *threads, const struct thread *thread)
{
	const struct thread *owner = threads_find(threads, thread->owner_tid);

	return fmt_mutex_wait(thread->facts.tid, thread->owner_tid,
			      owner ? owner->facts.name : NULL);
}

static void print_deadlocks(const struct threads *threads, FILE *out)
{
	for (size_t i = 0; i < threads->count && known(threads->at[i].deadlock_tid); i++) {
		const struct thread *thread = &threads->at[i];

		if (thread->facts.tid == thread->deadlock_tid)
			fprintf(out, "\n%sDeadlock%s\n", style(out, STYLE_ALARM),
				style(out, STYLE_PLAIN));
		fprintf(out, "  %s %s\n", fmt_name(fmt_thread_of(thread).text).text,
			fmt_name(fmt_wait(threads, thread).text).text);
	}
}

static void add_state(struct phrase *phrase, const struct seen_process *process,
		      const struct thread *thread)
{
	const char *letter = state_letter(thread->facts.state);
	struct buffer function = { 0 };

	if (thread->samples) {
		phrase_add(phrase, "running, here in %" PRId64 " of %s", thread->samples_sharing,
			   fmt_counted(thread->samples, "sample").text);
	} else if (thread->facts.mutex.owner) {
		phrase_add(phrase, "%s", fmt_wait(&process->threads, thread).text);
	} else if (*letter == 'D') {
		buffer_read_file(&function, "/proc/%u/wchan", thread->facts.tid);
		phrase_add(phrase, "in uninterruptible sleep%s%s",
			   function.length > 1 ? " in the kernel's " : "",
			   function.length > 1 ? function.data : "");
	} else {
		phrase_add(phrase, "%s",
			   *letter == 'R'	   ? "running"
			   : strchr("SI", *letter) ? "asleep"
			   : strchr("ZX", *letter) ? "ended"
						   : "stopped");
	}
	buffer_free(&function);
}

static struct phrase fmt_heading(const struct seen_process *process, const struct thread *first,
				 size_t count)
{
	struct phrase phrase = { "" };
	int64_t cpu_ns = UNKNOWN;

	if (count > 1)
		phrase_add(&phrase, "%s: ", fmt_counted((int64_t)count, "thread").text);
	for (size_t i = 0; i < count; i++) {
		cpu_ns = add_known(cpu_ns, MIN(first[i].cpu_ns, process->for_ns));
		if (i < THREADS_NAMED)
			phrase_add(&phrase, "%s%s", i ? ", " : "", fmt_thread_of(&first[i]).text);
	}
	phrase_add(&phrase, "%s: ", count > THREADS_NAMED ? " and others" : "");
	add_state(&phrase, process, first);
	if (known(cpu_ns))
		phrase_add(&phrase, "; %s of a CPU",
			   fmt_cpu_share(cpu_ns, process->for_ns / NS_PER_US).text);
	return phrase;
}

static void print_frames(const struct thread *thread, FILE *out)
{
	if (!living_print_stack(thread->stack, out))
		fprintf(out, "    no stack: %s\n",
			thread->facts.has_user_stack
				? "it would not keep still, its memory is locked, or the helper failed"
				: "it has ended, is the kernel's own, or runs 32-bit code");
}

void stack_print_text(const struct seen_process *process, FILE *out)
{
	const struct threads *threads = &process->threads;

	fprintf(out, "%s (%" PRId64 "): %s, seen for %s\n", fmt_name(process->name).text,
		process->pid, fmt_counted((int64_t)threads->count, "thread").text,
		fmt_duration(process->for_ns / NS_PER_US).text);
	print_deadlocks(threads, out);
	for (size_t i = 0, alike; i < threads->count; i += alike) {
		alike = threads_alike(threads, i);
		fprintf(out, "\n%s%s%s\n", style(out, STYLE_BOLD),
			fmt_sentence(fmt_heading(process, &threads->at[i], alike).text).text,
			style(out, STYLE_PLAIN));
		print_frames(&threads->at[i], out);
	}
}

static void write_thread(struct json *json, const struct seen_process *process,
			 const struct thread *thread)
{
	json_open(json, NULL, '{');
	json_integer(json, "tid", thread->facts.tid);
	json_text(json, "name", thread->facts.name);
	json_text(json, "state", state_letter(thread->facts.state));
	cpu_share_json(json, MIN(thread->cpu_ns, process->for_ns), process->for_ns / NS_PER_US);
	json_integer(json, "mutex_owner", thread->owner_tid);
	json_integer(json, "samples", thread->samples ?: UNKNOWN);
	json_integer(json, "samples_here", thread->samples ? thread->samples_sharing : UNKNOWN);
	stack_json(json, thread->stack, thread->build_ids);
	json_close(json, '}');
}

static void write_deadlock(struct json *json, const struct seen_process *process,
			   int64_t deadlock_tid)
{
	json_open(json, NULL, '{');
	json_text(json, "program", process->name);
	json_integer(json, "pid", process->pid);
	json_open(json, "threads", '[');
	for (size_t i = 0; i < process->threads.count; i++)
		if (process->threads.at[i].deadlock_tid == deadlock_tid)
			write_thread(json, process, &process->threads.at[i]);
	json_close(json, ']');
	json_close(json, '}');
}

void stack_print_json(const struct seen_process *process, FILE *out)
{
	const struct threads *threads = &process->threads;
	struct json json = { .out = out, .lines_to_depth = 2 };

	json_open(&json, NULL, '{');
	json_integer(&json, "pid", process->pid);
	json_text(&json, "comm", process->name);
	json_fixed(&json, "seconds", process->for_ns / NS_PER_US, 6);
	json_open(&json, "threads", '[');
	for (size_t i = 0; i < threads->count; i++)
		write_thread(&json, process, &threads->at[i]);
	json_close(&json, ']');
	json_open(&json, "deadlocks", '[');
	for (size_t i = 0; i < threads->count; i++)
		if (threads->at[i].deadlock_tid == threads->at[i].facts.tid)
			write_deadlock(&json, process, threads->at[i].deadlock_tid);
	json_close(&json, ']');
	json_close(&json, '}');
}
