// SPDX-License-Identifier: MIT
#include "collect/waits.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/globs.h"
#include "model/stack.h"
#include "procfs/kmsg.h"

/*
 * Kernel functions in which a long sleep is no hang: a thread is frozen by its cgroup, is the
 * parent of a vfork child, waits while a sibling dumps core, or is a kernel thread not yet started.
 */
static const char harmless[] =
	"__refrigerator kernel_clone _do_fork wait_for_vfork_done coredump_task_exit do_exit "
	"exit_mm kthread ";

struct blocked_thread {
	int64_t tid;
	int64_t switches;
	int64_t since_us;
	int64_t listing; /* the latest listing that found the thread */
};

void waits_begin_listing(struct waits *waits)
{
	struct blocked_thread *threads = waits->threads.at;
	size_t kept = 0;

	for (size_t i = 0; i < waits->threads.count; i++)
		if (threads[i].listing == waits->listing)
			threads[kept++] = threads[i];
	waits->threads.count = kept;
	waits->listing++;
}

static int64_t blocked_us(struct waits *waits, const struct wait *wait, int64_t now_us)
{
	struct blocked_thread *thread = sorted_get(&waits->threads, wait->tid, sizeof(*thread));

	if (!thread->listing || thread->switches != wait->switches)
		thread->since_us = now_us;
	thread->switches = wait->switches;
	thread->listing = waits->listing;
	return now_us - thread->since_us;
}

/* A frame that the kernel has no name for is a number, and is left out. */
static const char *write_stack(struct buffer *stack, const char *frames)
{
	stack->length = 0;
	for (const char *at = frames; *at && *at != '\n'; at += *at == '\t') {
		const char *end = at + strcspn(at, "\t\n");

		if (isalpha((unsigned char)*at) || *at == '_')
			buffer_printf(stack, "%s%.*s", stack->length ? FRAME_SEPARATOR : "",
				      (int)MIN(kernel_function_length(at), KMSG_FUNCTION_BYTES),
				      at);
		at = end;
	}
	return stack->length ? buffer_string(stack) : NULL;
}

void waits_add(struct waits *waits, const struct wait *wait, struct row *row)
{
	bool blocked = wait->blocked && !globs_match_part(harmless, wait->frames,
							  kernel_function_length(wait->frames));
	int64_t us = blocked ? blocked_us(waits, wait, row->time_us) : UNKNOWN;

	if (us > row->blocked_us) {
		row->blocked_us = us;
		row->blocked_tid = wait->tid;
	} else if (known(row->blocked_us) || row->kernel_stack) {
		return;
	}
	row->kernel_stack = write_stack(&waits->stack, wait->frames);
}

void waits_free(struct waits *waits)
{
	free(waits->threads.at);
	buffer_free(&waits->stack);
}
