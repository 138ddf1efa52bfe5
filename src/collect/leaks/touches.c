// SPDX-License-Identifier: MIT
#include "collect/leaks/touches.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SAMPLED_PERCENT 30 /* of the time that was asked for, and in addition to it */
#define SETTLING_PERCENT 10
#define SETTLING_CHECKS 4
#define WANTED_STACKS 600
#define MAX_NAMED_STACKS 200
#define MAX_THREADS 256
#define GLIBC_HEAP_BYTES (64 << 20)
#define PAGE_IN_USE (BIT(63) | BIT(62)) /* in pagemap: present, or in swap */

/* The event also follows the threads that this one starts, but not its children. */
static int open_faults(const struct tracing *tracing, int64_t tid, int64_t period)
{
	struct perf_event_attr event = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(event),
					 .config = PERF_COUNT_SW_PAGE_FAULTS,
					 .sample_period = (__u64)period,
					 .inherit = true,
					 .inherit_thread = true };
	int fd =
		(int)syscall(SYS_perf_event_open, &event, (pid_t)tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0)
		ioctl(fd, PERF_EVENT_IOC_SET_BPF,
		      bpf_program__fd(tracing->skeleton->progs.on_page_fault));
	return fd;
}

static void sample_faults(struct tracing *tracing, double growth, int64_t for_ns)
{
	double pages = growth * (double)for_ns / NS_PER_S / getpagesize();
	__u64 budget_ns = tracing->globals->spent_ns + TOUCHES_BUDGET_NS;
	int64_t until_ns = tracing_now_ns() + for_ns;
	int fds[MAX_THREADS];
	size_t count;
	int64_t *tids = target_list_threads(&tracing->target, &count);

	count = MIN(count, MAX_THREADS);
	tracing->globals->stack_budget_ns =
		tracing->globals->spent_on_stacks_ns + TOUCHES_BUDGET_NS;
	for (size_t i = 0; i < count; i++)
		fds[i] = open_faults(tracing, tids[i], 1 + (int64_t)(pages / WANTED_STACKS));
	while (tracing_wait(tracing, until_ns) && tracing->globals->spent_ns < budget_ns)
		;
	while (count--)
		if (fds[count] >= 0)
			close(fds[count]);
	free(tids);
}

static bool is_page_in_use(const struct tracing *tracing, const struct stack_record *stack)
{
	uint64_t entry = 0;

	return pread(tracing->target.pagemap_fd, &entry, sizeof(entry),
		     (off_t)(stack->memory / (unsigned int)getpagesize() * sizeof(entry))) > 0 &&
	       (entry & PAGE_IN_USE);
}

/* Memory that is mapped again and again may be there at one look by chance. */
static void drop_pages_that_go(struct tracing *tracing)
{
	for (int i = 0; i < SETTLING_CHECKS; i++) {
		int64_t until_ns = tracing_now_ns() + tracing->request->for_ns / 100 *
							      SETTLING_PERCENT / SETTLING_CHECKS;

		while (tracing_wait(tracing, until_ns))
			;
		tracing_filter_stacks(tracing, is_page_in_use);
	}
}

/* glibc has one heap with a name, and aligns those of further threads. */
static bool may_be_leaked(const struct tracing *tracing, uint64_t address)
{
	const struct smaps_entry *mapping = target_mapping_at(&tracing->target, address);

	return mapping && mapping->perms[1] == 'w' && strcmp(mapping->name, "[heap]") != 0 &&
	       mapping->start % GLIBC_HEAP_BYTES;
}

bool touches_can_tell(const struct allocator *allocator)
{
	bool is_glibc = allocator->count;

	for (size_t i = 0; i < allocator->count; i++)
		is_glibc &= allocator->files[i].points->is_glibc;
	return is_glibc || allocator->runtime == RUNTIME_PYTHON;
}

int64_t touches_sample(struct tracing *tracing, double growth, struct suspects *suspects)
{
	int64_t began_ns = tracing_now_ns(), for_ns;
	size_t step, samples;

	tracing->stage = STAGE_TOUCHES;
	tracing_filter_stacks(tracing, NULL);
	sample_faults(tracing, growth, tracing->request->for_ns / 100 * SAMPLED_PERCENT);
	for_ns = tracing_now_ns() - began_ns;
	drop_pages_that_go(tracing);
	target_read_maps(&tracing->target);
	step = 1 + tracing->stacks.count / MAX_NAMED_STACKS;
	samples = (tracing->stacks.count + step - 1) / step;
	for (size_t i = 0; i < tracing->stacks.count; i += step) {
		const struct stack_record *stack = tracing->stacks.at[i];
		struct suspect *suspect = may_be_leaked(tracing, stack->memory)
						  ? tracing_name_stack(tracing, stack, suspects)
						  : NULL;

		if (!suspect)
			continue;
		suspect->blocks++;
		suspect->bytes += growth * (double)for_ns / NS_PER_S / (double)samples;
	}
	return for_ns;
}
