// SPDX-License-Identifier: MIT
#include "collect/threads/probe.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <malloc.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "collect/bpf/load.h"
#include "collect/bpf/types.h"

#include <living.skel.h>

#define SAMPLES 30
#define MIN_PERIOD_NS (3 * NS_PER_MS)
#define MAX_SAMPLERS_AT_ONCE 4 /* on as many CPUs; a further one skips its turn */
#define COPY_RING_BYTES (512 << 10)
#define SAMPLE_RING_BYTES (1 << 20)
#define MAX_TRIES 4
#define RETRY_US 2000

/* One load of living.bpf.c */
struct programs {
	struct living_bpf *skeleton;
	struct ring_buffer *ring;
	int err; /* of the load, which is tried only once */
};

struct probe {
	struct programs iterators;
	struct programs sampler;
	struct stack_records *taken; /* where the rings' records go */
	int types_fd;		     /* see collect/bpf/types.h; negative until the first load */
	int64_t loading_ns;
	struct refusal refusal;
	struct buffer output;
};

struct probe *probe_new(bool debug)
{
	struct probe *probe = xcalloc(1, sizeof(*probe));

	bpf_set_debug(debug);
	probe->types_fd = -1;
	return probe;
}

static void unload(struct programs *programs)
{
	ring_buffer__free(programs->ring);
	living_bpf__destroy(programs->skeleton);
	programs->ring = NULL;
	programs->skeleton = NULL;
}

void probe_free(struct probe *probe)
{
	unload(&probe->iterators);
	unload(&probe->sampler);
	if (probe->types_fd >= 0)
		close(probe->types_fd);
	buffer_free(&probe->output);
	free(probe);
}

const struct refusal *probe_refusal(const struct probe *probe)
{
	return probe->refusal.cure ? &probe->refusal : NULL;
}

int64_t probe_loading_ns(const struct probe *probe)
{
	return probe->loading_ns;
}

void stack_records_free(struct stack_records *records)
{
	while (records->count)
		free(records->at[--records->count]);
	free(records->at);
	records->at = NULL;
}

void stack_records_add(struct stack_records *records, const void *record, size_t bytes)
{
	records->at = grow_array(records->at, records->count, sizeof(void *));
	records->at[records->count++] = memcpy(xreallocarray(NULL, 1, bytes), record, bytes);
}

static int take_record(void *context, void *record, size_t bytes)
{
	stack_records_add(((struct probe *)context)->taken, record, bytes);
	return 0;
}

static void take_records(struct probe *probe, const struct programs *programs,
			 struct stack_records *into)
{
	probe->taken = into;
	ring_buffer__consume(programs->ring);
	probe->taken = NULL;
}

/* Opens it disabled. TID 0 is this thread. */
static int open_cpu_clock(int64_t tid, int64_t period_ns)
{
	struct perf_event_attr event = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(event),
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = (__u64)period_ns,
					 .disabled = true };

	return (int)syscall(SYS_perf_event_open, &event, (pid_t)tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool has_cpu_clock(void)
{
	int fd = open_cpu_clock(0, NS_PER_S);

	return fd >= 0 && !close(fd);
}

static void configure(struct living_bpf *skeleton, bool iterators)
{
	bool cpu_clock = !iterators && has_cpu_clock();
	int buffers = iterators ? 1 : MIN(MAX(libbpf_num_possible_cpus(), 1), MAX_SAMPLERS_AT_ONCE);

	skeleton->rodata->settings = (struct settings){ .page_bytes = (__u32)getpagesize(),
							.reads_other_task = iterators };
	bpf_map__set_max_entries(skeleton->maps.stack_buffers, (__u32)buffers);
	bpf_map__set_max_entries(skeleton->maps.stack_ring,
				 iterators ? COPY_RING_BYTES : SAMPLE_RING_BYTES);
	bpf_program__set_autoload(skeleton->progs.list_threads, iterators);
	bpf_program__set_autoload(skeleton->progs.copy_sleeping, iterators);
	bpf_program__set_autoload(skeleton->progs.is_mapped_file, iterators);
	bpf_program__set_autoload(skeleton->progs.on_cpu_clock, cpu_clock);
	bpf_program__set_autoload(skeleton->progs.on_timer, !iterators && !cpu_clock);
}

/* Makes the same test as can_read_living_threads(). */
static int open_types(struct probe *probe)
{
	struct living_bpf *skeleton;
	struct btf *btf;
	int err = bpf_read_kernel_types(&btf, &probe->refusal);

	if (!err && btf__find_by_name_kind(btf, "maple_tree", BTF_KIND_STRUCT) < 0)
		err = refuse(&probe->refusal, -ENOSYS,
			     "this kernel cannot read a thread's stack without stopping it",
			     "that takes Linux 6.1 or later");
	skeleton = err ? NULL : living_bpf__open();
	if (!err)
		probe->types_fd =
			skeleton ? bpf_types_open(btf, bpf_object__btf(skeleton->obj)) : -errno;
	living_bpf__destroy(skeleton);
	btf__free(btf);
	return err ?: MIN(probe->types_fd, 0);
}

static int try_to_load(struct probe *probe, struct programs *programs)
{
	char types_path[32];
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = types_path);
	__u64 own_pid = (__u64)getpid();
	struct living_bpf *skeleton;
	int err = probe->types_fd < 0 ? open_types(probe) : 0;

	if (err)
		return err;
	snprintf(types_path, sizeof(types_path), "/proc/self/fd/%d", probe->types_fd);
	skeleton = programs->skeleton = living_bpf__open_opts(&options);
	if (!skeleton)
		return -ENOMEM;
	configure(skeleton, programs == &probe->iterators);
	err = living_bpf__load(skeleton)
		      ?: bpf_call(bpf_program__fd(skeleton->progs.find_recorder_ns), &own_pid, 1);
	if (err)
		return err;
	programs->ring =
		ring_buffer__new(bpf_map__fd(skeleton->maps.stack_ring), take_record, probe, NULL);
	return programs->ring ? 0 : -errno;
}

static int load(struct probe *probe, struct programs *programs)
{
	int64_t cpu_before_ns;

	if (programs->ring || programs->err)
		return programs->err;
	cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	programs->err = try_to_load(probe, programs);
	if (programs->err)
		unload(programs);
	if (programs->err && !probe->refusal.cure)
		bpf_explain_failure(&probe->refusal, programs->err);
	/* libbpf has just freed the kernel's BTF. */
	malloc_trim(0);
	probe->loading_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
	return programs->err;
}

int probe_file_access(struct probe *probe, struct file_access *access)
{
	int err = load(probe, &probe->iterators);

	if (!err)
		*access = bpf_file_access(
			bpf_program__fd(probe->iterators.skeleton->progs.is_mapped_file));
	return err;
}

/* Runs an iterator over one process or one thread. What it writes is in probe->output. */
static int iterate(struct probe *probe, const struct bpf_program *program,
		   union bpf_iter_link_info tasks)
{
	LIBBPF_OPTS(bpf_iter_attach_opts, options, .link_info = &tasks,
		    .link_info_len = sizeof(tasks));
	struct bpf_link *link = bpf_program__attach_iter(program, &options);
	int err = link ? bpf_list(link, &probe->output) : -errno;

	bpf_link__destroy(link);
	return err;
}

/* The kernel ends the walk early if the thread that it has reached exits. */
int probe_list(struct probe *probe, int64_t pid, struct threads *threads)
{
	int err = load(probe, &probe->iterators);

	for (int tries = 0; !err && !threads->is_whole && tries < MAX_TRIES; tries++) {
		const struct thread_facts *facts;
		size_t count;

		threads_free(threads);
		err = iterate(probe, probe->iterators.skeleton->progs.list_threads,
			      (union bpf_iter_link_info){ .task.pid = (__u32)pid });
		facts = (const struct thread_facts *)probe->output.data;
		count = err ? 0 : probe->output.length / sizeof(*facts);
		for (size_t i = 0; i < count; i++)
			threads_add(threads, &facts[i]);
		threads->is_whole = count && count >= facts[count - 1].threads;
	}
	return err || threads->count ? err : -ESRCH;
}

struct stack_record *probe_copy(struct probe *probe, int64_t tid)
{
	struct stack_record *copy = NULL;

	for (int tries = 0; !copy && tries < MAX_TRIES && !load(probe, &probe->iterators);
	     tries++) {
		struct stack_records taken = { 0 };
		int err;

		if (tries)
			usleep(RETRY_US);
		err = iterate(probe, probe->iterators.skeleton->progs.copy_sleeping,
			      (union bpf_iter_link_info){ .task.tid = (__u32)tid });
		take_records(probe, &probe->iterators, &taken);
		if (!err && taken.count && probe->output.length && *probe->output.data)
			copy = taken.at[--taken.count];
		stack_records_free(&taken);
	}
	return copy;
}

static void take_samples(struct probe *probe, const struct sampling *sampling,
			 struct stack_records *samples)
{
	struct pollfd waits[] = { { .fd = ring_buffer__epoll_fd(probe->sampler.ring),
				    .events = POLLIN },
				  { .fd = sampling->cancel_fd, .events = POLLIN } };
	int64_t end_ns = boot_ns() + sampling->for_ns;

	for (int64_t left_ns; !waits[1].revents && (left_ns = end_ns - boot_ns()) > 0;) {
		const struct timespec patience = to_timespec(left_ns);

		ppoll(waits, ARRAY_SIZE(waits), &patience, NULL);
		take_records(probe, &probe->sampler, samples);
	}
}

/* NULL if the thread has ended. */
static struct bpf_link *attach_to_cpu_clock(const struct living_bpf *skeleton, int64_t tid,
					    int64_t period_ns)
{
	int fd = open_cpu_clock(tid, period_ns);
	struct bpf_link *link =
		fd < 0 ? NULL : bpf_program__attach_perf_event(skeleton->progs.on_cpu_clock, fd);

	if (fd >= 0 && !link)
		close(fd);
	return link;
}

static struct bpf_link *attach_to_timers(struct living_bpf *skeleton,
					 const struct sampling *sampling, int64_t period_ns)
{
	for (size_t i = 0; i < MAX_SAMPLED_THREADS; i++) {
		skeleton->bss->sampled_tids[i] = i < sampling->count ? (__u32)sampling->tids[i] : 0;
		skeleton->bss->sampled_runtime_ns[i] = 0;
	}
	/* A sample comes at the first tick after its time. */
	skeleton->bss->sampling_period_ns = (__u64)period_ns * 3 / 4;
	return bpf_program__attach(skeleton->progs.on_timer);
}

int probe_sample(struct probe *probe, const struct sampling *sampling,
		 struct stack_records *samples)
{
	/* Not a round number, with which the program's own timers could keep step. */
	int64_t period_ns = MAX(sampling->for_ns / SAMPLES, MIN_PERIOD_NS) * 100 / 99;
	struct bpf_link *links[MAX_SAMPLED_THREADS] = { 0 };
	int err = load(probe, &probe->sampler);
	struct living_bpf *skeleton = probe->sampler.skeleton;

	if (err)
		return err;
	if (bpf_program__autoload(skeleton->progs.on_timer))
		links[0] = attach_to_timers(skeleton, sampling, period_ns);
	else
		for (size_t i = 0; i < sampling->count; i++)
			links[i] = attach_to_cpu_clock(skeleton, sampling->tids[i], period_ns);
	take_samples(probe, sampling, samples);
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		bpf_link__destroy(links[i]);
	take_records(probe, &probe->sampler, samples);
	return 0;
}
